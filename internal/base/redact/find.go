package redact

import (
	"regexp"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
)

// This file recognises secrets in text by their look. Find is sure enough
// to warn; MayShow and Blocks hide whatever might be one.

// Kind is a sort of secret, worded for a message.
type Kind string

// The kinds of secret.
const (
	PrivateKey    Kind = "a private key"
	AccessKey     Kind = "an AWS access key"
	URLPassword   Kind = "a password in a URL"
	LoginPassword Kind = "a login password"
	Password      Kind = "a password or token"
)

// Match is a secret in a line. Column counts bytes from 1.
type Match struct {
	Kind   Kind
	Column int
}

// pattern is only run on lines that have one of its cues, which is far cheaper.
type pattern struct {
	kind   Kind
	cues   []string
	regexp func() *regexp.Regexp
}

const (
	// literal is a value that no shell or template will replace, and no path.
	literal = `['"]?[^\s'"$` + "`" + `{(<%/*][^\s'"$` + "`" + `{(]{3,}['"]?(?:[\s;,]|$)`
	// word is the same where its place leaves no doubt, so it may be short.
	word = `[^\s'"$` + "`" + `{(<%|-][^\s'"$` + "`" + `|]*['"]?`
	// quoted is a string of PowerShell or cmd that starts with no variable or placeholder, and has none of PowerShell's.
	quoted = `(?:'[^\s'$%<{][^']*'|"[^\s"$%<{!][^"$]*")`
	login  = `[\w.-]+:[^\s'"$]+['"]?`
)

var patterns = []pattern{
	{PrivateKey, []string{"private key"}, lazyregexp.New(`-----BEGIN [A-Z0-9 ]*PRIVATE KEY`)},
	{AccessKey, []string{"akia", "asia", "secret_access_key"},
		lazyregexp.New(`\b(?:AKIA|ASIA)[A-Z2-7]{16}\b|(?i:secret_access_key)['"]?\s*[=: ]\s*['"]?[\w/+]{40}\b`)},
	{URLPassword, []string{"://"}, lazyregexp.New(`://[^\s/:@'"]+:[^\s/@'"${<*]+@`)},
	{LoginPassword, []string{"chpasswd"}, lazyregexp.New(`['" ]` + login + `\s*\|\s*(?:sudo )?chpasswd\s*(?:$|[;&#])|chpasswd\s*<<<\s*['"]?` + login + `\s*(?:$|[;&#])`)},
	{LoginPassword, []string{"--stdin"}, lazyregexp.New(`\becho\s+(?:-\w+\s+)?['"]?` + word + `\s*\|\s*(?:sudo )?passwd\s[^|;&]*--stdin|\bpasswd\s[^|;&]*--stdin[^|;&]*<<<\s*['"]?` + word + `(?:[\s;]|$)`)},
	{LoginPassword, []string{"net user", "net.exe user"}, lazyregexp.New(`(?i)(?:^|[>;&|(]|/c)\s*net(?:\.exe)? user(?: +/add)? +(?:"[^"]+"|[^\s"/]+) +(?:` + quoted + `|[^\s'"$%!*/(<>|&#;][^\s$%]*(?:\s|$))`)},
	{LoginPassword, []string{"setpassword"}, lazyregexp.New(`(?i)\bSetPassword(?:\(|["'],)\s*` + quoted + `\s*\)`)},
	{Password, []string{"-asplaintext"}, lazyregexp.New(`(?i)ConvertTo-SecureString(?:\s+-(?:String|AsPlainText|Force))*\s+` + quoted + `|` + quoted + `\s*\|\s*ConvertTo-SecureString`)},
	{Password, []string{"password"}, lazyregexp.New(`(?i)^\s*\$(?:env:)?\w*password\s*=\s*` + quoted + `\s*$`)},
	{Password, []string{"pass", "_pwd", "secret", "token", "api_key"},
		lazyregexp.New(`(?i)(?:^|[\s"']|--)[\w-]*(?:password|passwd|passphrase|secret|token|api_key|_pass|_pwd)=` + literal)},
}

var (
	setting    = lazyregexp.New(`(?i)(?:^|[{,])\s*(?:- )?["']?[\w.-]*(?:password|passphrase|_pass)["']?\s*[:=]\s*["']?([^\s'"$` + "`" + `{(<%/*!&|>\[#][^\s'"$(]*)["']?\s*(?:$|[,;}#])`)
	noPassword = []string{"true", "false", "yes", "no", "on", "off", "null", "none", "~", "random"}
)

// Find gives the first kind of secret that the line holds.
func Find(line string) (Match, bool) {
	lower := strings.ToLower(line)
	for _, p := range patterns {
		if !slices.ContainsFunc(p.cues, func(cue string) bool { return strings.Contains(lower, cue) }) {
			continue
		}
		if at := p.regexp().FindStringIndex(line); at != nil {
			return Match{p.kind, at[0] + 1}, true
		}
	}
	return Match{}, false
}

// FindSetting finds a password that Find does not, in a line of YAML, JSON or INI.
func FindSetting(line string) (Match, bool) {
	if !strings.Contains(strings.ToLower(line), "pass") {
		return Match{}, false
	}
	at := setting().FindStringSubmatchIndex(line)
	if at == nil || strings.Contains(line[:at[2]], "proxy_pass") || slices.Contains(noPassword, strings.ToLower(strings.TrimRight(line[at[2]:at[3]], ",;}"))) {
		return Match{}, false
	}
	_, known := Find(line)
	return Match{Password, at[0] + 1}, !known
}
