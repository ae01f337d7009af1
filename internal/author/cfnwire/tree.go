package cfnwire

import (
	"strconv"

	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

func integer(n *yamlx.Node) (int, bool) {
	number, err := strconv.Atoi(cfntemplate.Literal(n))
	return number, err == nil
}

// same reports whether two values mean the same, whichever form their functions take.
func same(a, b *yamlx.Node) bool {
	if a == b || a == nil || b == nil {
		return a == b
	}
	return cfntemplate.LongForm(a).Equal(cfntemplate.LongForm(b))
}
