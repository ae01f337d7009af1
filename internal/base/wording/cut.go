package wording

import "strings"

// Cut keeps the whole characters in the first limit bytes of a longer text, and adds the mark.
func Cut(text string, limit int, mark string) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + mark
}
