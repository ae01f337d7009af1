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
	if value.Kind == yamlx.Scalar && len(path) > 0 && value.Type() != yamlx.Null {
		for _, secret := range secretsInText(path, value.Text) {
			// The second spelling is that of JSON content, and of a hook's variables.
			quoted := appendString(nil, secret)
			secrets = append(secrets, secret, string(quoted[1:len(quoted)-1]))
		}
		return slices.Compact(secrets)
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

func secretsInText(path []string, text string) []string {
	switch name := path[len(path)-1]; {
	case path[0] == AuthenticationKey && (name == "password" || name == "secretKey"), redact.IsSetting(name, text):
		return []string{text}
	case name == "content" && len(path) > 1 && redact.IsName(path[len(path)-2]) && !strings.HasPrefix(text, "#!"):
		return slices.DeleteFunc(valuesIn(text), func(value string) bool { return !redact.IsWorthMasking(value) })
	}
	return nil
}

// valuesIn picks the values out of a file such as secrets.env. Each word of a secret is
// masked wherever it stands, so a comment would take common words out of every message.
func valuesIn(content string) (values []string) {
	content = strings.TrimSpace(content)
	if !strings.Contains(content, "\n") {
		values = append(values, content)
	}
	for line := range strings.Lines(content) {
		words := strings.Fields(line)
		if len(words) == 0 || strings.HasPrefix(words[0], "#") {
			continue
		}
		_, assigned, _ := strings.Cut(line, "=")
		values = append(values, strings.Trim(words[len(words)-1], `"',;`), strings.Trim(strings.TrimSpace(assigned), `"',;`))
	}
	return values
}
