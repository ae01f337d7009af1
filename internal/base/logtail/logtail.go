// Package logtail takes the last lines of a log, bounded in count and length.
package logtail

import (
	"io"
	"os"
	"strings"
)

const (
	// MaxLines is the length of a tail.
	MaxLines = 20
	// Window is how many bytes from the end of a log a tail is taken from.
	Window = 16 << 10

	maxLineLength = 300
)

// End returns the last Window bytes of a file, or nothing if it cannot be read.
func End(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	// Seeking fails on a shorter file, which is then read from its start.
	_, _ = file.Seek(-Window, io.SeekEnd)
	data, _ := io.ReadAll(io.LimitReader(file, Window))
	return string(data)
}

// Lines returns the last lines of text that are not blank, as a terminal would
// have left them: a progress bar keeps only its final state.
func Lines(text string) []string {
	var lines []string
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, " \t\r\n")
		line = line[strings.LastIndexByte(line, '\r')+1:]
		if line != "" {
			lines = append(lines, Shorten(line, maxLineLength))
		}
	}
	return lines[max(len(lines)-MaxLines, 0):]
}

// Last returns the final line of a tail, if it has one.
func Last(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return strings.TrimSpace(lines[len(lines)-1])
}

// Shorten cuts text to valid UTF-8 of at most limit bytes, and marks the cut.
func Shorten(text string, limit int) string {
	const mark = "..."
	text = strings.ToValidUTF8(text, "?")
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:max(limit-len(mark), 0)], "") + mark
}
