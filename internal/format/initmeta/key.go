package initmeta

import (
	"strings"

	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// SplitKey gives the names in a dotted key, in which `\.` is a dot within a name.
func SplitKey(key string) (names []string) {
	for part := range strings.SplitSeq(key, ".") {
		if last := len(names) - 1; last >= 0 && strings.HasSuffix(names[last], `\`) {
			names[last] = strings.TrimSuffix(names[last], `\`) + "." + part
		} else if key != "" {
			names = append(names, part)
		}
	}
	return names
}

// Find gives the value that the names lead to, or nil.
func Find(root *yamlx.Node, names []string) *yamlx.Node {
	for _, name := range names {
		root = root.Get(name)
	}
	return root
}

// Text is a value as the helpers hand it on: a string as it is, and anything else as [JSON].
func Text(value *yamlx.Node, indent string) string {
	if value.Kind == yamlx.Scalar && !value.Plain {
		return value.Text
	}
	return string(JSON(value, indent))
}
