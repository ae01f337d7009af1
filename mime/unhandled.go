package mime

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/base/wording"
)

// findLateMarker reads cloud-config that has only --- and comments above its marker, as YAML's own tools leave it.
func (l *leaf) findLateMarker() {
	for rest := l.Body; len(rest) > 0; {
		line, after := cutLine(rest)
		text := bytes.TrimSpace(bytes.TrimPrefix(line, []byte("---")))
		switch {
		case bytes.EqualFold(text, []byte(configMarker)):
			l.drop(problem(diag.Error, RuleNoMarker, l.Line, "make "+configMarker+" the first line", "--- or a comment comes before %s, so cloud-init ignores it", configMarker).repaired())
			l.Type = TypeCloudConfig
			l.skip(rest[bytes.IndexByte(rest, '#'):])
			return
		case markerType(text) != "" || bytes.Contains(bytes.ToLower(text), []byte("jinja")):
			// It may be meant as something else, such as a template with a faulty header.
			return
		case len(text) > 0 && text[0] != '#' && !bytes.HasPrefix(text, []byte("%YAML")):
			return
		}
		rest = after
	}
}

// checkUnhandled tells a mistake from a part that is meant for another reader.
func (l *leaf) checkUnhandled(customTypes bool) {
	if l.Type == typePlain && isNodeConfig(l.Body) {
		l.Type = TypeNodeConfig
		l.skip(bytes.TrimLeft(l.Body, "\n"))
		if !l.whole {
			l.drop(problem(diag.Error, RuleNoMarker, l.typeLine, "declare it as "+TypeNodeConfig, "nodeadm ignores a NodeConfig part of any other type").repaired())
			return
		}
	}
	switch meant := l.intendedType(); {
	case customTypes:
		l.report(problem(diag.Note, RuleForeignPart, l.typeLine, "", "a part of type %q is left to the part handler", l.Type))
	case l.Type == typePlain && bytes.ContainsRune(l.Body, 0):
		l.drop(nulBytes(l.Line, "cloud-init ignores it"))
	case l.Type == typePlain && !utf8.Valid(l.Body):
		l.dropNotUTF8()
	case l.Type == typePlain:
		l.drop(problem(diag.Error, RuleNoMarker, l.Line, markerHint(l.Body), "the first line does not say what this is, so cloud-init ignores it"))
	case meant != "":
		l.drop(problem(diag.Error, RuleMisspeltType, l.typeLine, fmt.Sprintf("did you mean %q?", meant), "cloud-init ignores a part of type %q", l.Type))
	default:
		l.drop(problem(diag.Note, RuleForeignPart, l.typeLine, "", "cloud-init leaves a part of type %q to another reader", l.Type))
	}
}

// intendedType is the known type that an unknown one is a near miss of, or "".
func (l *leaf) intendedType() string {
	_, subtype, _ := strings.Cut(l.Type, "/")
	if l.Type == TypeNodeConfig || strings.HasPrefix(subtype, "vnd.") || strings.HasPrefix(subtype, "prs.") {
		return ""
	}
	known := append(slices.Clone(handledTypes), TypeNodeConfig)
	stems := make([]string, len(known))
	for i, mediaType := range known {
		stems[i] = stem(mediaType)
	}
	if i := slices.Index(stems, wording.Closest(stem(l.Type), stems)); i >= 0 {
		return known[i]
	}
	if slices.Contains([]string{"sh", "bash", "shell", "script"}, stem(l.Type)) {
		return TypeScript
	}
	if isNodeConfig(l.Body) {
		return TypeNodeConfig
	}
	return cmp.Or(wording.Closest(l.Type, known), markerType(l.Body))
}

// stem is a subtype without its x- and whatever follows it unseparated by a semicolon.
func stem(mediaType string) string {
	_, subtype, _ := strings.Cut(mediaType, "/")
	if end := strings.IndexAny(subtype, " \t\r\n,"); end >= 0 {
		subtype = subtype[:end]
	}
	return strings.TrimPrefix(subtype, "x-")
}

var cmdlet = lazyregexp.New(`(?m)^\s*(?:(?:Get|Set|New|Install|Invoke|Write|Start|Import)-[A-Z]\w+\s|\$ErrorActionPreference\b)`)

func markerHint(body []byte) string {
	first, _ := cutLine(trimLeadingSpace(body))
	if textfile.EndsLinesWithCR(body) {
		return "save it with LF line ends: its lines end in a carriage return (CR) alone"
	}
	if plain := bytes.ReplaceAll(first, []byte(textfile.NoBreakSpace), []byte(" ")); markerType(plain) != "" {
		return "the first line has a no-break space (U+00A0): replace it with a plain one"
	}
	var prefixes []string
	for _, marker := range markers[1:] {
		prefixes = append(prefixes, marker.prefix)
	}
	if meant := wording.Closest(string(bytes.TrimSpace(first)), prefixes); meant != "" {
		return fmt.Sprintf("write the first line as %q", meant)
	}
	for line := range bytes.Lines(body) {
		if markerType(line) != "" {
			return fmt.Sprintf("remove what comes before %.40q", bytes.TrimSpace(line))
		}
	}
	if cmdlet().Match(body) {
		return "if it is for Windows, put it between <powershell> and </powershell>"
	}
	return "start a script with a line such as #!/bin/sh, and cloud-config with #cloud-config"
}

func isNodeConfig(body []byte) bool {
	return markerType(body) == "" && bytes.Contains(body, []byte("node.eks.aws/")) && slices.ContainsFunc(
		[]string{"\napiVersion:", "\n{", "\n\"apiVersion\""},
		func(start string) bool {
			return bytes.Contains(body, []byte(start)) || bytes.HasPrefix(trimLeadingSpace(body), []byte(start[1:]))
		})
}
