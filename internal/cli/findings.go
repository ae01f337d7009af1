package cli

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/build"
	"github.com/liftoff/liftoff/internal/author/lint"
	"github.com/liftoff/liftoff/internal/author/lint/render"
	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/mime"
)

// printFindings shows each finding with its line, which comes from the files that
// were read already or else from the disk.
func printFindings(out io.Writer, findings diag.Findings, read []build.File) {
	printFindingsAbout(out, findings, read, nil)
}

func printFindingsAbout(out io.Writer, findings diag.Findings, read []build.File, subjects lint.Subjects) {
	known := map[string][]byte{}
	for _, file := range slices.Backward(read) {
		known[file.Name] = file.Data
	}
	cache := map[string][]string{}
	lines := func(name string) []string {
		if _, cached := cache[name]; !cached {
			cache[name] = sourceLines(name, known)
		}
		return cache[name]
	}
	fmt.Fprint(out, render.Text{Lines: lines, Subjects: subjects, Colour: wantsColour(out)}.Render(lint.Sort(findings)))
}

// sourceLines is nil for encoded user data, whose findings count decoded lines.
func sourceLines(name string, known map[string][]byte) []string {
	data, wasRead := known[name]
	if info, err := os.Stat(name); !wasRead && err == nil && info.Mode().IsRegular() && info.Size() <= mime.MaxInput {
		data, _ = os.ReadFile(name) // Without it there is only no excerpt.
	}
	text := textfile.Decode(data)
	if _, err := base64.StdEncoding.DecodeString(string(bytes.TrimSpace(text))); err == nil || len(data) > mime.MaxInput || !utf8.Valid(text) || bytes.Contains(text, []byte{0}) {
		return nil
	}
	return strings.Split(string(text), "\n")
}

func wantsColour(out io.Writer) bool {
	return isTerminal(out) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}
