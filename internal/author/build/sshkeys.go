package build

import (
	"fmt"
	"strings"

	"github.com/liftoff/liftoff/internal/format/ccdoc"
	"github.com/liftoff/liftoff/internal/format/ccsubset"
	"github.com/liftoff/liftoff/internal/format/rule"
)

func (b *builder) addAuthorizedKeys() {
	var keys []string
	for i, value := range b.spec.SSHAuthorizedKeys {
		if value.Mark != "" {
			continue
		}
		key := strings.TrimSpace(value.Text)
		if err := ccsubset.CheckAuthorizedKey(key); err != nil && value.Ref == "" {
			b.fail(rule.InvalidValue, b.spec.Positions.At(fmt.Sprintf("ssh_authorized_keys[%d]", i)),
				"paste the one line of the .pub file", "this is not an SSH public key: %v", err)
		}
		keys = append(keys, key)
	}
	b.configs = append(b.configs, ccdoc.Origin{Config: ccdoc.AuthorizedKeys(b.spec.Positions.At("ssh_authorized_keys"), keys...)})
}
