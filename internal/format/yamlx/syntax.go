package yamlx

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/format/rule"
)

// parseDocuments returns the first two documents that hold anything.
func parseDocuments(text []byte) ([]*yaml.Node, error) {
	var documents []*yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for len(documents) < 2 {
		document := new(yaml.Node)
		if err := decoder.Decode(document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if root := document.Content[0]; root.Tag != Null || root.Value != "" {
			documents = append(documents, document)
		}
	}
	return documents, nil
}

func syntaxFinding(text []byte, err error, locate Locator) diag.Finding {
	problem := strings.TrimPrefix(err.Error(), "yaml: ")
	if strings.HasPrefix(problem, "line ") {
		_, problem, _ = strings.Cut(problem, ": ")
	}
	if strings.HasPrefix(problem, "unknown anchor") {
		// The name may be a password that starts with *.
		problem = "an alias names an unknown anchor"
	}
	if textfile.EndsLinesWithCR(text) {
		// YAML takes these for line ends, and counts lines by them.
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
		problem += " (the lines of this file end in CR alone)"
	}
	number, line := firstBadLine(text)
	indent := line[:len(line)-len(bytes.TrimLeft(line, " \t"))]
	hint := syntaxHint(problem)
	if bytes.ContainsRune(indent, '\t') {
		hint = "indent with spaces, not tabs"
	} else if bytes.Contains(line, []byte("${")) && strings.Contains(problem, "',' or") {
		hint = `put quotes round text that holds ${…}, as in {sub: "s3://${Bucket}/web"}`
	}
	return rule.InvalidYAML.At(locate(number, len(indent)+1), hint, "invalid YAML: %s", problem)
}

// firstBadLine finds the shortest run of lines that fails as the whole text
// does. yaml.v3's own line is that of the enclosing block, often far above.
func firstBadLine(text []byte) (number int, line []byte) {
	lines := slices.Collect(bytes.Lines(text))
	if index := slices.IndexFunc(lines, func(line []byte) bool { return !utf8.Valid(line) }); index >= 0 {
		return index + 1, lines[index]
	}
	failure := func(count int) string {
		// A block that starts on the first line gets no line in yaml.v3's message.
		if _, err := parseDocuments(append([]byte("\n"), bytes.Join(lines[:count], nil)...)); err != nil {
			return err.Error()
		}
		return ""
	}
	whole := failure(len(lines))
	index := sort.Search(len(lines)-1, func(i int) bool { return failure(i+1) == whole })
	return index + 1, lines[index]
}

func syntaxHint(problem string) string {
	for _, known := range []struct{ symptom, hint string }{
		{"UTF-8", "save the file as UTF-8"},
		{"control characters", "save the file as UTF-8, without control characters"},
		{"mapping values", `check the indentation, and put quotes round text that holds ": "`},
		{"',' or", "close the bracket, and put quotes round items that hold punctuation"},
		{"end of stream", "close the quotes"},
		{"escape", `use single quotes, or write \\ for a backslash`},
		{"cannot start any token", "put quotes round a value that starts with punctuation"},
		{"anchor", "put quotes round a value that starts with * or &"},
		{"expected ':'", `write "key: value", with a space after the colon`},
	} {
		if strings.Contains(problem, known.symptom) {
			return known.hint
		}
	}
	return "line this up with the entries beside it, and check its quotes"
}
