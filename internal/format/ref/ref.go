// Package ref is the one way to write "a value that is not known yet" inside text:
// a spec's {ref}, a template's parameter, or what a shell works out on the instance.
//
// It is a word of lower-case letters and digits, so it needs no quoting in shell,
// YAML, JSON or a URL, and is valid as a Kubernetes label. A check that meets one
// takes the value to be present, and says nothing about its form.
package ref

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
)

// Prefix starts every word.
const Prefix = "liftoffref"

// Unknown is the word for a value that need not be told from any other.
const Unknown = Prefix + "000000000000x"

// Named returns the word for a name or an expression, which is the same in every file.
func Named(name string) string {
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s%012dx", Prefix, binary.BigEndian.Uint64(sum[:])%1e12)
}

// In reports whether some of the text is not known yet.
func In(text string) bool { return strings.Contains(text, Prefix) }

// Starts reports whether only white space comes before a word.
func Starts(text string) bool { return strings.HasPrefix(strings.TrimSpace(text), Prefix) }

var word = lazyregexp.New(Prefix + `\d+x`)

// Replace puts the same text in the place of each word.
func Replace(text, with string) string { return word().ReplaceAllLiteralString(text, with) }
