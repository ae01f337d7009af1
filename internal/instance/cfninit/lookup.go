package cfninit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/format/initmeta"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// Lookup gives what cfn-get-metadata prints for a dotted key, or for none. As in AWS's
// program, a value that is empty, false or 0 counts as missing.
func Lookup(metadata []byte, key string) ([]byte, error) {
	value, findings := initmeta.ParseJSON("metadata", metadata)
	if value == nil {
		return nil, findings.Err()
	}
	for _, name := range splitKey(key) {
		if value = value.Get(name); value == nil {
			return nil, fmt.Errorf("the metadata has no key %s", key)
		}
	}
	text := initmeta.JSON(value, "    ")
	switch {
	case slices.Contains([]string{`""`, "{}", "[]", "null", "false", "0", "0.0"}, string(text)):
		return nil, fmt.Errorf("the value of %s is %s, which counts as none", key, text)
	case value.Kind == yamlx.Scalar && !value.Plain:
		return []byte(value.Text), nil
	}
	return text, nil
}

func splitKey(key string) (names []string) {
	for part := range strings.SplitSeq(key, ".") {
		if last := len(names) - 1; last >= 0 && strings.HasSuffix(names[last], `\`) {
			names[last] = strings.TrimSuffix(names[last], `\`) + "." + part
		} else if key != "" {
			names = append(names, part)
		}
	}
	return names
}
