package diff

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/liftoff/liftoff/internal/lint"
	"github.com/liftoff/liftoff/internal/mask"
)

// hidden stands for a line or a value that may hold a secret.
const hidden = mask.Mark

// A line is searched well past where it is cut, so that no cut disguises a secret.
const maxShown, maxSearched = 400, 4096

func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	// secretWords are cheap to look for, in lower case.
	secretWords = []string{"passw", "passphrase", "secret", "token", "credential", "private"}

	secretName = lazy(`(?i)(?:^|[-_./])(?:pass|pwd|psk|pgpass|netrc|shadow|id_[a-z0-9]+)$|(?:[-_.]|api|access|activation)key$|^(?:handle|validation_cert)$`)
	// secretUse has the ways of passing a secret to a command that lint.MayShow leaves out.
	secretUse = lazy(`(?i)-[\w-]*(?:passw|passphrase|secret|token|api-?key|auth-?key|activation-?code)[\w-]*["',]*\s+[^\s-]` +
		`|(?:pass|pwd|psk|passphrase|key|credentials?)["']?\s*[:=]\s*[^\s|]|(?:password|requirepass|secret_access_key|identified by)["',]*\s+\S` +
		`|\b(?:chpasswd|htpasswd|sshpass)\b.*\w:\S|[|<].*\b(?:ch)?passwd(?:\s|$)|passwd\s.*<<<|\b(?:htpasswd|sshpass)\b|authorization:|\bbearer\s` +
		`|\b(?:mysql\w*|mariadb|login|useradd|usermod)\b.*[\s"']-p|\s(?:-u|--user)["',= ]*[^\s:]+:\S|\$(?:[156y]|2[aby])\$[\w./=]+\$|hooks\.slack\.com/`)
	assignment = lazy(`^\s*(?:export |- )?["']?([A-Za-z_][\w.-]{0,40})["']?\s*[:=] ?`)
	publicKey  = lazy(`\b((?:ssh|ecdsa)-[\w-]+ AAAA)[\w+/]{20,}([\w+/]{10})`)
	heredoc    = lazy(`<<-?\s*["'\\]?(\w+)`)
	digest     = lazy(`^[0-9a-fA-F]{64}$`)
)

func isDigest(s string) bool { return digest().MatchString(s) }

func hasSecretWord(s string) bool {
	lower := strings.ToLower(s)
	return slices.ContainsFunc(secretWords, func(word string) bool { return strings.Contains(lower, word) })
}

func namesSecret(name string) bool {
	name = name[max(0, len(name)-maxShown):]
	return hasSecretWord(name) || secretName().MatchString(name)
}

// holdsSecret goes by the names on the way to a value.
func (p place) holdsSecret(section Section) bool {
	switch {
	case p.parent == nil:
		return false
	case section == Plan && p.isItem:
		return false // The name of a step says nothing of its script.
	case section == Plan && strings.HasPrefix(p.String(), "secrets."):
		return false // These only say where a value is kept.
	case p.parent.isItem && slices.Contains([]string{"permissions", "owner", "name", "type"}, p.name):
		return false
	}
	return namesSecret(p.name) || p.parent.holdsSecret(section)
}

// showLine is as much of a line as may be printed. It errs on the side of hiding.
func showLine(line string) string {
	line = mask.URLs(line[:min(len(line), maxSearched)])
	line = publicKey().ReplaceAllString(line, "$1...$2")
	if !lint.MayShow(line) || secretUse().MatchString(line) {
		if found := assignment().FindStringSubmatch(line); found != nil && namesSecret(found[1]) && lint.MayShow(found[1]) {
			return found[0] + hidden
		}
		return hidden
	}
	return shorten(line)
}

// showName is for keys and file names, which are rarely long enough to need the search.
func showName(name string) string {
	if len(name) < len("AKIA0123456789ABCDEF") && !strings.ContainsAny(name, " :=") {
		return name
	}
	return showLine(name)
}

func shorten(line string) string {
	if len(line) > maxShown {
		return strings.ToValidUTF8(line[:maxShown], "") + "..."
	}
	return line
}

// secretBlocks marks the lines that only an earlier line shows to be secret: those of
// a private key, and what follows a secret's name as a here-document, an indented
// block or a continued line.
func secretBlocks(lines []string) []bool {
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
