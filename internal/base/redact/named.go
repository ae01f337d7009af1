package redact

import "strings"

// shortestSecret keeps TOKEN_TTL=60 from masking every 60.
const shortestSecret = 4

// IsWorthMasking is false for a switch, and for text so short that it turns up anywhere.
func IsWorthMasking(value string) bool {
	return len(strings.TrimSpace(value)) >= shortestSecret && value != "true" && value != "false"
}

// IsSetting reports whether a key's or a variable's name says that its value is a secret.
// It passes over one that only says where a secret or the shell is.
func IsSetting(name, value string) bool {
	if !IsWorthMasking(value) || name == "PWD" || !IsName(name) {
		return false
	}
	upper := strings.ToUpper(name)
	return !strings.HasSuffix(upper, "FILE") && !strings.HasSuffix(upper, "PATH") && !strings.HasSuffix(upper, "DIR")
}

// InEnv lists the secrets among variables that are written NAME=VALUE.
func InEnv(env []string) (secrets []string) {
	for _, variable := range env {
		if name, value, _ := strings.Cut(variable, "="); IsSetting(name, value) {
			secrets = append(secrets, value)
		}
	}
	return secrets
}
