// Package lazy keeps work out of the start of the program, which every signal waits for.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp compiles a pattern on first use, and panics then if it is invalid.
func Regexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
