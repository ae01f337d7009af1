package initmeta

import (
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/base/redact"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// Secrets lists what logs should mask of a resource's Metadata, or of the part of it at path.
// It has to go by names, since CloudFormation does not say which values were NoEcho.
func Secrets(value *yamlx.Node, path ...string) (secrets []string) {
	if value == nil || namesOtherThings(path) {
		return nil
	}
	if value.Kind == yamlx.Scalar && len(path) > 0 && value.Type() != yamlx.Null && isSecret(path, value.Text) {
		// The second spelling is that of JSON content, and of a hook's variables.
		quoted := appendString(nil, value.Text)
		return slices.Compact([]string{value.Text, string(quoted[1 : len(quoted)-1])})
	}
	for _, item := range value.Items {
		secrets = append(secrets, Secrets(item, path...)...)
	}
	for _, pair := range value.Pairs {
		secrets = append(secrets, Secrets(pair.Value, append(slices.Clip(path), pair.Key.Text)...)...)
	}
	return secrets
}

// namesOtherThings is true where a key does not describe its value, as the package passwd
// does not describe its version.
func namesOtherThings(path []string) bool {
	if len(path) < 2 || path[0] != InitKey {
		return false
	}
	return path[1] == setsKey || len(path) > 2 && slices.Contains([]string{"packages", "sources", "services"}, path[2])
}

func isSecret(path []string, text string) bool {
	switch name := path[len(path)-1]; {
	case path[0] == AuthenticationKey && (name == "password" || name == "secretKey"):
		return true
	case name == "content" && len(path) > 1:
		// Each word of a secret is masked, and a script such as get-token.sh has only common ones.
		return !strings.HasPrefix(text, "#!") && redact.IsName(path[len(path)-2]) && redact.IsWorthMasking(text)
	default:
		return redact.IsSetting(name, text)
	}
}
