// Package textfile undoes what editors and shells do to text when they save it.
package textfile

import (
	"bytes"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NoBreakSpace looks like a space, and comes with text that is pasted from a web page or a document.
const NoBreakSpace = "\u00a0"

// NoBreakHint goes with any finding about one.
const NoBreakHint = "replace each no-break space in the file with a plain one; they come with text pasted from a web page"

// EndsLinesWithCR reports whether text has several lines, and no line end but CR alone.
func EndsLinesWithCR(text []byte) bool {
	text = bytes.TrimSpace(text)
	return bytes.ContainsRune(text, '\r') && !bytes.ContainsRune(text, '\n')
}

// Clean is Decode and then UnixLines.
func Clean(data []byte) []byte { return UnixLines(Decode(data)) }

// Decode gives UTF-8 for text that starts with a byte order mark, and leaves
// any other data as it is.
func Decode(data []byte) []byte {
	// These decoders replace what they cannot read; they do not fail.
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return text
}

// UnixLines turns CRLF into LF if the first line ends in CRLF. That is also
// cloud-init's rule, and it spares a CR that a Unix file holds on purpose.
func UnixLines(text []byte) []byte {
	if end := bytes.IndexByte(text, '\n'); end < 1 || text[end-1] != '\r' {
		return text
	}
	return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
}

// LineAt is the number of the line that holds the byte at offset.
func LineAt(text []byte, offset int) int {
	return 1 + bytes.Count(text[:offset], []byte("\n"))
}

// FirstContent is the first line that is neither blank nor a # comment, trimmed.
func FirstContent(text string) string {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			return line
		}
	}
	return ""
}
