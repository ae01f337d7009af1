package ccsubset

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"strings"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/rule"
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

var authorizedKey = lazyregexp.New(`^(?:(` + keyOptions + `)[ \t]+)??((?:sk-)?(?:ssh|ecdsa)-\S+)[ \t]+(\S+)(?:[ \t]+(.*))?$`)

// ParseAuthorizedKey finds no key in a comment.
func ParseAuthorizedKey(line string) (key AuthorizedKey, found bool) {
	fields := authorizedKey().FindStringSubmatch(strings.TrimSpace(line))
	if fields == nil || strings.HasPrefix(fields[0], "#") {
		return AuthorizedKey{}, false
	}
	return AuthorizedKey{fields[1], fields[2], fields[3], fields[4]}, true
}

func (k AuthorizedKey) String() string {
	return strings.TrimSpace(k.Options + " " + k.Type + " " + k.Data + " " + k.Comment)
}

// CheckAuthorizedKey says why a line is not a whole key. Its errors quote nothing,
// since the line may be a secret pasted by mistake.
func CheckAuthorizedKey(line string) error {
	key, _ := ParseAuthorizedKey(line)
	blob, err := base64.StdEncoding.DecodeString(key.Data)
	fields, rest := keyFields(blob, keyFieldCount(key.Type))
	switch {
	case strings.ContainsAny(line, "\r\n"):
		return errors.New("it has more than one line")
	case keyFieldCount(key.Type) == 0:
		return errors.New("it needs a key type such as ssh-ed25519, and then base64")
	case err != nil || fields == nil || len(rest) > 0 && !strings.HasSuffix(key.Type, certificateSuffix):
		return errors.New("its base64 is damaged or cut short")
	case fields[0] != key.Type:
		return errors.New("its base64 holds a key of another type")
	}
	return nil
}

const certificateSuffix = "-cert-v01@openssh.com"

// keyFieldCount is how many length-prefixed fields start a key of a type, or 0 for an unknown type.
func keyFieldCount(keyType string) int {
	plain, isCertificate := strings.CutSuffix(keyType, certificateSuffix)
	if isCertificate && strings.HasPrefix(plain, "sk-") {
		plain += "@openssh.com"
	}
	switch plain {
	case "ssh-ed25519":
		return 2
	case "ssh-rsa", "ecdsa-sha2-nistp256", "ecdsa-sha2-nistp384", "ecdsa-sha2-nistp521", "sk-ssh-ed25519@openssh.com":
		return 3
	case "sk-ecdsa-sha2-nistp256@openssh.com":
		return 4
	case "ssh-dss":
		return 5
	}
	return 0
}

// keyFields gives nil if blob ends before count fields do.
func keyFields(blob []byte, count int) (fields []string, rest []byte) {
	for range count {
		if len(blob) < 4 || int64(binary.BigEndian.Uint32(blob)) > int64(len(blob)-4) {
			return nil, nil
		}
		end := 4 + int(binary.BigEndian.Uint32(blob))
		fields, blob = append(fields, string(blob[4:end])), blob[end:]
	}
	return fields, blob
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
			if err := CheckAuthorizedKey(key.String()); err != nil && !ref.In(line) {
				v.reader.damagedKeys = append(v.reader.damagedKeys, rule.InvalidValue.At(v.node.At, "paste the one line of the .pub file",
					"this is not an SSH public key: %v", err))
			}
		} else if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			v.invalid("paste the one line of the .pub file, which starts with a type such as ssh-ed25519", "is not a public key")
		}
	}
	return keys
}
