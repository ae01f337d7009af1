package redact

import (
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
)

// longestName bounds the search in a name, whose end says the most.
const longestName = 400

var (
	// secretWords are cheap to look for, in lower case.
	secretWords = []string{"passw", "passphrase", "secret", "token", "credential", "private"}

	secretName = lazyregexp.New(`(?i)(?:^|[-_./])(?:pass|pwd|psk|pgpass|netrc|shadow|id_[a-z0-9]+)$|(?:[-_.]|api|access|activation)key$|^(?:handle|validation_cert)$`)
	// secretUse has the ways of passing a secret to a command.
	secretUse = lazyregexp.New(`(?i)-[\w-]*(?:passw|passphrase|secret|token|api-?key|auth-?key|activation-?code)[\w-]*["',]*\s+[^\s-]` +
		`|(?:pass|pwd|psk|passphrase|key|credentials?)["']?\s*[:=]\s*[^\s|]|(?:password|requirepass|secret_access_key|identified by)["',]*\s+\S` +
		`|\b(?:chpasswd|htpasswd|sshpass)\b.*\w:\S|[|<].*\b(?:ch)?passwd(?:\s|$)|passwd\s.*<<<|\b(?:htpasswd|sshpass)\b|authorization:|-password-stdin|\bbearer\s` +
		`|\b(?:mysql\w*|mariadb|login|useradd|usermod)\b.*[\s"']-p|\s(?:-u|--user)["',= ]*[^\s:]+:\S|\$(?:[156y]|2[aby])\$[\w./=]+\$|hooks\.slack\.com/`)
	heredoc     = lazyregexp.New(`<<-?\s*["'\\]?(\w+)`)
	looksSecret = lazyregexp.New(`(?i)(?:passw|secret|token|_key\b)[\w-]*['"]?\s*[:=]\s*[^\s\[|]|[A-Za-z0-9+/]{60}|[?&](?:X-Amz-)?Signature=`)
)

// MayShow reports whether a line of a user's file is fit to print. It errs on the
// side of hiding, since all that is lost is an excerpt.
func MayShow(line string) bool {
	_, found := Find(line)
	return !found && !looksSecret().MatchString(line) && !secretUse().MatchString(line)
}

func hasSecretWord(s string) bool {
	lower := strings.ToLower(s)
	return slices.ContainsFunc(secretWords, func(word string) bool { return strings.Contains(lower, word) })
}

// IsName reports whether a key, variable or file is named like a secret.
func IsName(name string) bool {
	name = name[max(0, len(name)-longestName):]
	return hasSecretWord(name) || secretName().MatchString(name)
}

// Blocks marks the lines that only an earlier line shows to be secret: those of
// a private key, and what follows a secret's name as a here-document, an indented
// block or a continued line.
func Blocks(lines []string) []bool {
	secret := make([]bool, len(lines))
	for i := 0; i < len(lines); i++ {
		if !hasSecretWord(lines[i]) {
			continue
		}
		opener := strings.TrimSpace(lines[i])
		var within func(n int) bool
		switch document := heredoc().FindStringSubmatch(opener); {
		case strings.Contains(opener, "-----BEGIN"):
			within = func(n int) bool { return !strings.Contains(lines[n-1], "-----END") }
		case document != nil:
			within = func(n int) bool { return strings.TrimSpace(lines[n]) != document[1] }
		case strings.HasSuffix(opener, `\`):
			within = func(n int) bool { return strings.HasSuffix(strings.TrimSpace(lines[n-1]), `\`) }
		case strings.HasSuffix(strings.TrimRight(opener, " |>+-"), ":"):
			depth := indentation(lines[i])
			within = func(n int) bool {
				return indentation(lines[n]) > depth || strings.TrimSpace(lines[n]) == "" || strings.HasPrefix(lines[n][indentation(lines[n]):], "- ") && indentation(lines[n]) == depth
			}
		default:
			continue
		}
		for i+1 < len(lines) && within(i+1) {
			i++
			secret[i] = true
		}
	}
	return secret
}

func indentation(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
