// Package wording helps with messages: it counts things, cuts long text, and finds the word that someone meant to type.
package wording

import (
	"io/fs"
	"path"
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

// File returns the path of the neighbour that a missing file is a near miss of, or "".
func File(folder fs.FS, missing string) string {
	entries, _ := fs.ReadDir(folder, path.Dir(missing)) // Without a listing there is only less to suggest.
	var neighbours []string
	for _, entry := range entries {
		neighbours = append(neighbours, entry.Name())
	}
	if meant := Closest(path.Base(missing), neighbours); meant != "" && meant != path.Base(missing) {
		return path.Join(path.Dir(missing), meant)
	}
	return ""
}

// Hint asks about the closest word or, failing that, lists the choices.
func Hint(typed string, known []string) string {
	if word := Closest(typed, known); word != "" {
		return `did you mean "` + word + `"?`
	}
	return "use one of: " + strings.Join(known, ", ")
}
