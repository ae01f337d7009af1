package wording

import "strconv"

// Count gives "1 part" or "2 parts", for a noun whose plural takes an s.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
