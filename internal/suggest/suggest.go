// Package suggest finds the word that someone meant to type.
package suggest

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// Closest returns the first known word that is nearest to typed, or "" if none
// is within two slips (one, for a very short word). Letter case is free.
func Closest(typed string, known []string) string {
	best, limit := "", 2
	if len(typed) < 4 {
		limit = 1
	}
	for _, word := range known {
		if len(typed) > len(word)+limit {
			continue
		}
		if distance := levenshtein.ComputeDistance(strings.ToLower(typed), strings.ToLower(word)); distance <= limit {
			best, limit = word, distance-1
		}
	}
	return best
}

// Hint asks about the closest word or, failing that, lists the choices.
func Hint(typed string, known []string) string {
	if word := Closest(typed, known); word != "" {
		return `did you mean "` + word + `"?`
	}
	return "use one of: " + strings.Join(known, ", ")
}
