// Package printable keeps users' text from acting on a terminal.
package printable

import (
	"strconv"
	"strings"
	"unicode"
)

// Text spells out control characters as escapes, except newlines and tabs.
func Text(s string) string { return escape(s, "\n\t") }

// Line is Text for a value that must stay on one line.
func Line(s string) string { return escape(s, "") }

func escape(s, keep string) string {
	var out strings.Builder
	for _, r := range s {
		acts := unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
		if acts && !strings.ContainsRune(keep, r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
