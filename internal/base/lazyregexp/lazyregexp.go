// Package lazyregexp keeps work out of the start of the program, which every signal waits for.
package lazyregexp

import (
	"regexp"
	"sync"
)

// New compiles a pattern on first use, and panics then if it is invalid.
func New(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
