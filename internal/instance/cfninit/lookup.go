package cfninit

import (
	"cmp"
	"fmt"

	"github.com/liftoff/liftoff/internal/format/initmeta"
)

// Lookup gives what cfn-get-metadata prints for a dotted key, or for none. As in AWS's
// program, a value that is empty, false or 0 counts as missing.
func Lookup(metadata []byte, key string) ([]byte, error) {
	value, findings := initmeta.ParseJSON("metadata", metadata)
	if value == nil {
		return nil, findings.Err()
	}
	switch value = initmeta.Find(value, initmeta.SplitKey(key)); {
	case value == nil:
		return nil, fmt.Errorf("the metadata has no key %s", key)
	case initmeta.IsEmpty(value):
		return nil, fmt.Errorf("the value of %s is %s, which counts as none", cmp.Or(key, "the metadata"), initmeta.JSON(value, ""))
	}
	return []byte(initmeta.Text(value, "    ")), nil
}
