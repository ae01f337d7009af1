package ccsubset

import (
	"regexp"
	"strings"

	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// AuthorizedKey is a line of authorized_keys, or of a public key's file.
type AuthorizedKey struct {
	Options, Type string
	// Data is the key itself, in base64.
	Data    string
	Comment string
}

// keyOptions has white space only within quotes.
const keyOptions = `(?:[^\s"]|"(?:\\.|[^"\\\n])*")+`

var authorizedKey = regexp.MustCompile(`^(?:(` + keyOptions + `)[ \t]+)??((?:sk-)?(?:ssh|ecdsa)-\S+)[ \t]+(\S+)(?:[ \t]+(.*))?$`)

// ParseAuthorizedKey finds no key in a comment.
func ParseAuthorizedKey(line string) (key AuthorizedKey, found bool) {
	fields := authorizedKey.FindStringSubmatch(strings.TrimSpace(line))
	if fields == nil || strings.HasPrefix(fields[0], "#") {
		return AuthorizedKey{}, false
	}
	return AuthorizedKey{fields[1], fields[2], fields[3], fields[4]}, true
}

func (k AuthorizedKey) String() string {
	return strings.TrimSpace(k.Options + " " + k.Type + " " + k.Data + " " + k.Comment)
}

// readAuthorizedKeys takes lines of keys, or a list or mapping of such.
func readAuthorizedKeys(v value) (keys []AuthorizedKey) {
	switch {
	case v.is(yamlx.Seq):
		for _, item := range v.items() {
			keys = append(keys, readKeyLines(item)...)
		}
	case v.is(yamlx.Map):
		for _, entry := range v.byKey() {
			keys = append(keys, readKeyLines(entry.value)...)
		}
	default:
		keys = readKeyLines(v)
	}
	return keys
}

func readKeyLines(v value) (keys []AuthorizedKey) {
	for line := range strings.Lines(v.text()) {
		if key, found := ParseAuthorizedKey(line); found {
			keys = append(keys, key)
		} else if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			v.invalid("paste the one line of the .pub file, which starts with a type such as ssh-ed25519", "is not a public key")
		}
	}
	return keys
}
