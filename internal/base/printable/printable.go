// Package printable keeps users' text from acting on a terminal, and colours liftoff's own.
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

// Paint gives text a style, such as "1;31" for bold red, if colour is wanted and there is a style.
func Paint(colour bool, style, text string) string {
	if !colour || style == "" {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}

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
