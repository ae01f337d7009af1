package lint

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/lint/rule"
	"github.com/liftoff/liftoff/internal/yamlx"
)

var (
	privateKey = rule.Rule{ID: "private-key", Severity: diag.Warning,
		Doc: "User data holds a private key. Any process on the instance can read it, as can anyone who may describe the instance or its template."}
	accessKey = rule.Rule{ID: "access-key", Severity: diag.Warning,
		Doc: "User data holds an AWS access key."}
	plainPassword = rule.Rule{ID: "plain-password", Severity: diag.Warning,
		Doc: "User data holds a password or token as plain text: in `password`, `plain_text_passwd` or `chpasswd`, in a variable named like one, or in a URL."}
)

const byReference = "name it under the spec's secrets, which are fetched on the instance"

// secretPattern is only run on lines that have one of its cues, which is far cheaper.
type secretPattern struct {
	rule       *rule.Rule
	what, hint string
	cues       []string
	pattern    func() *regexp.Regexp
}

func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// literal is a value that no shell or template will replace, and no path.
const literal = `['"]?[^\s'"$` + "`" + `{(<%/*][^\s'"$` + "`" + `{(]{3,}['"]?(?:[\s;,]|$)`

var secretPatterns = []secretPattern{
	{&privateKey, "a private key", byReference, []string{"private key"}, lazy(`-----BEGIN [A-Z0-9 ]*PRIVATE KEY`)},
	{&accessKey, "an AWS access key", "give the instance a role instead", []string{"akia", "asia", "secret_access_key"},
		lazy(`\b(?:AKIA|ASIA)[A-Z2-7]{16}\b|(?i:secret_access_key)['"]?\s*[=: ]\s*['"]?[\w/+]{40}\b`)},
	{&plainPassword, "a password in a URL", byReference, []string{"://"}, lazy(`://[^\s/:@'"]+:[^\s/@'"${<*]+@`)},
	{&plainPassword, "a password for chpasswd", "give a hash, with chpasswd -e", []string{"chpasswd"}, lazy(`['" ][\w.-]+:[^\s'"$]+['"]?\s*\|\s*(?:sudo )?chpasswd\s*(?:$|[;&#])`)},
	{&plainPassword, "a password or token", byReference, []string{"passw", "secret", "token", "api_key"},
		lazy(`(?i)(?:^|[\s"']|--)[\w-]*(?:password|passwd|secret|token|api_key)=` + literal)},
}

// findSecrets gives at most one finding a line, and never the secret.
func findSecrets(text []byte, locate yamlx.Locator) diag.Findings {
	var findings diag.Findings
	number := 0
	for line := range bytes.Lines(text) {
		number++
		if p, column := matchSecret(line); p != nil {
			findings = append(findings, p.rule.At(locate(number, column), p.hint, "%s is in the user data, where it is not secret", p.what))
		}
	}
	return findings
}

func matchSecret(line []byte) (found *secretPattern, column int) {
	lower := string(bytes.ToLower(line))
	for i, p := range secretPatterns {
		if !slices.ContainsFunc(p.cues, func(cue string) bool { return strings.Contains(lower, cue) }) {
			continue
		}
		if match := p.pattern().FindIndex(line); match != nil {
			return &secretPatterns[i], match[0] + 1
		}
	}
	return nil, 0
}

// MayShow reports whether a line of a user's file is fit to print. It errs on the
// side of hiding, since all that is lost is an excerpt.
func MayShow(line string) bool {
	secret, _ := matchSecret([]byte(line))
	return secret == nil && !looksSecret().MatchString(line)
}

var looksSecret = lazy(`(?i)(?:passw|secret|token|_key\b)[\w-]*['"]?\s*[:=]\s*[^\s\[|]|[A-Za-z0-9+/]{60}|[?&](?:X-Amz-)?Signature=`)

// findPasswords knows the keys in which cloud-init takes one.
func findPasswords(root *yamlx.Node) diag.Findings {
	var plain []*yamlx.Node
	consider := func(node *yamlx.Node, password string) {
		if password != "" && password != "R" && password != "RANDOM" && !strings.HasPrefix(password, "$") {
			plain = append(plain, node)
		}
	}
	consider(root.Get("password"), textOf(root.Get("password")))
	for _, user := range slices.Concat(items(root.Get("users")), []*yamlx.Node{root.Get("user")}) {
		for _, key := range []string{"plain_text_passwd", "plain-text-passwd"} {
			consider(user.Get(key), textOf(user.Get(key)))
		}
	}
	for _, user := range items(root.Get("chpasswd").Get("users")) {
		consider(user.Get("password"), textOf(user.Get("password")))
	}
	list := root.Get("chpasswd").Get("list")
	for _, entries := range slices.Concat(items(list), []*yamlx.Node{list}) {
		for entry := range strings.FieldsSeq(textOf(entries)) {
			_, password, _ := strings.Cut(entry, ":")
			consider(entries, password)
		}
	}
	var findings diag.Findings
	for _, node := range slices.Compact(plain) {
		findings = append(findings, plainPassword.At(node.At, "give a hash from mkpasswd instead, or use SSH keys", "a password is in the user data, where it is not secret"))
	}
	return findings
}

// IsAboutASecret reports whether a finding points at one.
func IsAboutASecret(finding diag.Finding) bool {
	return finding.Rule == privateKey.ID || finding.Rule == accessKey.ID || finding.Rule == plainPassword.ID
}
