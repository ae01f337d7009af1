package build

import (
	"fmt"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/spec"
	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/format/ccdoc"
	"github.com/liftoff/liftoff/internal/format/ccsubset"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/rule"
)

// addAuthorizedKeys also puts each file's keys in its place in the spec.
func (b *builder) addAuthorizedKeys() {
	var all []spec.AuthorizedKey
	for i, key := range b.spec.SSHAuthorizedKeys {
		specPath := fmt.Sprintf("ssh_authorized_keys[%d]", i)
		if key.File != "" {
			all = append(all, b.readKeys(specPath+".file", key.File)...)
			continue
		}
		if all = append(all, key); key.Ref == "" {
			b.checkKey(strings.TrimSpace(key.Text), b.spec.Positions.At(specPath), "paste the one line of the .pub file, or write {file: NAME}")
		}
	}
	b.spec.SSHAuthorizedKeys = all
	var keys []string
	for _, key := range all {
		if key.Mark == "" {
			keys = append(keys, strings.TrimSpace(key.Text))
		}
	}
	b.configs = append(b.configs, ccdoc.Origin{Config: ccdoc.AuthorizedKeys(b.spec.Positions.At("ssh_authorized_keys"), keys...)})
}

func (b *builder) checkKey(key string, at diag.Position, hint string) (ok bool) {
	err := ccsubset.CheckAuthorizedKey(key)
	if err != nil {
		b.fail(rule.InvalidValue, at, hint, "this is not an SSH public key: %v", err)
	}
	return err == nil
}

// readKeys reads a file as sshd reads authorized_keys, up to its first mistake.
func (b *builder) readKeys(specPath, written string) (keys []spec.AuthorizedKey) {
	name, data, ok := b.folder.readNamed(specPath, written)
	for i, line := range strings.Split(string(textfile.Clean(data)), "\n") {
		if line = strings.TrimSpace(line); !ok || line == "" || line[0] == '#' {
			continue
		}
		ok = b.checkKey(line, diag.Position{File: b.folder.shownName(name), Line: i + 1}, "give one public key on each line, as in a .pub file")
		if ok {
			keys = append(keys, spec.AuthorizedKey{Value: plan.Value{Text: line}})
		}
	}
	if ok && len(keys) == 0 {
		b.fail(rule.InvalidValue, b.spec.Positions.At(specPath), "add a public key, or remove the entry", "%q holds no keys", name)
	}
	return keys
}
