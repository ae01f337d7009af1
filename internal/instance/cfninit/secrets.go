//go:build linux

package cfninit

import (
	"os"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/base/redact"
	"github.com/liftoff/liftoff/internal/format/initmeta"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// shortestSecret keeps TOKEN_TTL=60 from masking every 60.
const shortestSecret = 4

// hide masks the secrets in both logs, and in what the run says of a failure.
func (r *run) hide(secrets []string) {
	slices.Sort(secrets)
	secrets = slices.Compact(secrets)
	r.secrets = append(r.secrets, secrets...)
	r.Log.Hide(secrets...)
	r.CommandLog.Hide(secrets...)
}

// secretsIn has to go by names, since CloudFormation does not say which values were NoEcho.
func secretsIn(metadata *initmeta.Metadata) []string {
	secrets := secretsInEnv(os.Environ())
	for _, entry := range metadata.Authentication {
		secrets = append(secrets, entry.Password, entry.SecretKey)
	}
	for _, config := range metadata.Configs {
		for _, command := range config.Commands {
			secrets = append(secrets, secretsInEnv(command.Env)...)
		}
		for _, file := range config.Files {
			if file.Node != nil {
				secrets = append(secrets, secretsUnder(file.Node)...)
			}
		}
	}
	return secrets
}

// secretsUnder finds those of a file's context, or of content that is JSON.
func secretsUnder(root *yamlx.Node) (secrets []string) {
	for node := range root.All() {
		for _, pair := range node.Pairs {
			if isSecret(pair.Key.Text, pair.Value.Text) {
				secrets = append(secrets, pair.Value.Text)
			}
		}
	}
	return secrets
}

func secretsInEnv(env []string) (secrets []string) {
	for _, variable := range env {
		if name, value, _ := strings.Cut(variable, "="); isSecret(name, value) {
			secrets = append(secrets, value)
		}
	}
	return secrets
}

// isSecret passes over a switch, and a variable that only says where a secret or the shell is.
func isSecret(name, value string) bool {
	if len(value) < shortestSecret || value == "true" || value == "false" || name == "PWD" || !redact.IsName(name) {
		return false
	}
	upper := strings.ToUpper(name)
	return !strings.HasSuffix(upper, "FILE") && !strings.HasSuffix(upper, "PATH") && !strings.HasSuffix(upper, "DIR")
}

// masked is for a package's versions, which may be presigned URLs.
func (r *run) masked(texts []string) (safe []string) {
	for _, text := range texts {
		safe = append(safe, redact.Values(text, r.secrets))
	}
	return safe
}
