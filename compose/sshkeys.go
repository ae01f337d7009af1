package compose

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"

	"github.com/liftoff/liftoff/internal/format/ccdoc"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

func (b *builder) addAuthorizedKeys() {
	var keys []string
	for i, value := range b.spec.SSHAuthorizedKeys {
		if value.Mark != "" {
			continue
		}
		key := strings.TrimSpace(value.Text)
		if err := checkAuthorizedKey(key); err != nil && value.Ref == "" {
			b.fail(yamlx.RuleInvalidValue, b.positions.At(fmt.Sprintf("ssh_authorized_keys[%d]", i)),
				"paste the one line of the .pub file", "this is not an SSH public key: %v", err)
		}
		keys = append(keys, key)
	}
	b.configs = append(b.configs, ccdoc.Origin{Config: ccdoc.AuthorizedKeys(b.positions.At("ssh_authorized_keys"), keys...)})
}

// checkAuthorizedKey takes "[options] type base64 [comment]". Its errors quote
// nothing, since the line may be a secret pasted by mistake.
func checkAuthorizedKey(line string) error {
	if strings.ContainsAny(line, "\r\n") {
		return errors.New("it has more than one line")
	}
	words := strings.Fields(line)
	if len(words) > 0 && keyFieldCount(words[0]) == 0 {
		words = strings.Fields(afterOptions(line))
	}
	if len(words) < 2 || keyFieldCount(words[0]) == 0 {
		return errors.New("it needs a key type such as ssh-ed25519, and then base64")
	}
	blob, err := base64.StdEncoding.DecodeString(words[1])
	fields, rest := keyFields(blob, keyFieldCount(words[0]))
	switch {
	case err != nil || fields == nil || len(rest) > 0 && !strings.HasSuffix(words[0], certificateSuffix):
		return errors.New("its base64 is damaged or cut short")
	case fields[0] != words[0]:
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

// afterOptions skips the first word, in which quotes protect spaces.
func afterOptions(line string) string {
	quoted := false
	for i := 0; i < len(line); i++ {
		switch {
		case strings.HasPrefix(line[i:], `\"`):
			i++
		case line[i] == '"':
			quoted = !quoted
		case !quoted && (line[i] == ' ' || line[i] == '\t'):
			return line[i:]
		}
	}
	return ""
}
