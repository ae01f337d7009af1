package lint

import (
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/base/redact"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

const byReference = "name it under the spec's secrets, which are fetched on the instance"

// findSecrets gives at most one finding a line, and never the secret.
func findSecrets(text []byte, locate yamlx.Locator) diag.Findings {
	return findInLines(text, locate, redact.Find)
}

// findSettings adds what is a password only in a file that a program will read.
func findSettings(content []byte, locate yamlx.Locator) diag.Findings {
	return findInLines(content, locate, redact.FindSetting)
}

func findInLines(text []byte, locate yamlx.Locator, find func(string) (redact.Match, bool)) diag.Findings {
	var findings diag.Findings
	number := 0
	for line := range strings.Lines(string(text)) {
		number++
		match, found := find(line)
		if !found {
			continue
		}
		broken, hint := rule.PlainPassword, byReference
		switch match.Kind {
		case redact.PrivateKey:
			broken = rule.PrivateKey
		case redact.AccessKey:
			broken, hint = rule.AccessKey, "give the instance a role instead"
		case redact.LoginPassword:
			hint = "give a hash, with chpasswd -e"
		}
		findings = append(findings, broken.At(locate(number, match.Column), hint, "%s is in the user data, where it is not secret", match.Kind))
	}
	return findings
}

// findPasswords knows the keys in which cloud-init takes one.
func findPasswords(root *yamlx.Node) diag.Findings {
	var plain []*yamlx.Node
	consider := func(node *yamlx.Node, password string) {
		if password != "" && password != "R" && password != "RANDOM" && !strings.HasPrefix(password, "$") {
			plain = append(plain, node)
		}
	}
	consider(root.Get("password"), textOf(root.Get("password")))
	for _, user := range slices.Concat(root.Get("users").List(), []*yamlx.Node{root.Get("user")}) {
		for _, key := range []string{"plain_text_passwd", "plain-text-passwd"} {
			consider(user.Get(key), textOf(user.Get(key)))
		}
	}
	for _, user := range root.Get("chpasswd").Get("users").List() {
		consider(user.Get("password"), textOf(user.Get("password")))
	}
	list := root.Get("chpasswd").Get("list")
	for _, entries := range slices.Concat(list.List(), []*yamlx.Node{list}) {
		for entry := range strings.FieldsSeq(textOf(entries)) {
			_, password, _ := strings.Cut(entry, ":")
			consider(entries, password)
		}
	}
	var findings diag.Findings
	for _, node := range slices.Compact(plain) {
		findings = append(findings, rule.PlainPassword.At(node.At, "give a hash from mkpasswd instead, or use SSH keys", "a password is in the user data, where it is not secret"))
	}
	return findings
}

// IsAboutASecret reports whether a finding points at one.
func IsAboutASecret(finding diag.Finding) bool {
	return finding.Rule == rule.PrivateKey.ID || finding.Rule == rule.AccessKey.ID || finding.Rule == rule.PlainPassword.ID
}
