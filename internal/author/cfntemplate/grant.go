package cfntemplate

import (
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/format/ref"
)

// Grant is one statement of a policy. Its texts are IAM's patterns, with a
// placeholder for whatever the evaluator's inputs do not give.
type Grant struct {
	Deny               bool
	Actions, Resources []string
	// Conditional says that it has a Condition, which is not read.
	Conditional bool
}

// MayCover reports whether the statement is about an action on a resource, for some value of
// each placeholder. The resource may have wildcards too, and then any one that it matches will do.
func (g Grant) MayCover(action, resource string) bool {
	return slices.ContainsFunc(g.Actions, func(pattern string) bool { return overlap(strings.ToLower(pattern), strings.ToLower(action)) }) &&
		slices.ContainsFunc(g.Resources, func(pattern string) bool { return arnsOverlap(pattern, resource) })
}

// arnsOverlap goes field by field, so that an unknown region cannot stand for a name.
func arnsOverlap(a, b string) bool {
	const fields = 6
	split := func(arn string) []string {
		return strings.SplitN(ref.Replace(policyVariable().ReplaceAllString(arn, "*"), "*"), ":", fields)
	}
	x, y := split(a), split(b)
	if len(x) < fields || len(y) < fields {
		return overlap(strings.Join(x, ":"), strings.Join(y, ":"))
	}
	return slices.EqualFunc(x, y, overlap)
}

var policyVariable = lazyregexp.New(`\$\{[^}]*\}`)

// overlap reports whether some text matches both patterns, in which * and placeholders are any text and ? is any byte.
func overlap(a, b string) bool {
	const longestARN = 2048
	if a, b = ref.Replace(a, "*"), ref.Replace(b, "*"); len(a) > longestARN || len(b) > longestARN {
		return true
	}
	// row[j] says whether a[i:] and b[j:] overlap, and below is the row of i+1.
	row, below := make([]bool, len(b)+1), make([]bool, len(b)+1)
	for i := len(a); i >= 0; i-- {
		row, below = below, row
		for j := len(b); j >= 0; j-- {
			inA, inB := i < len(a), j < len(b)
			switch {
			case inA && a[i] == '*', inB && b[j] == '*':
				row[j] = inA && below[j] || inB && row[j+1]
			case inA && inB:
				row[j] = (a[i] == b[j] || a[i] == '?' || b[j] == '?') && below[j+1]
			default:
				row[j] = inA == inB
			}
		}
	}
	return row[0]
}
