package nodeconfig

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// Parse reads and checks one part. The tree is nil if nodeadm could not use it.
func Parse(text []byte, locate yamlx.Locator) (*yamlx.Node, diag.Findings) {
	text = textfile.Clean(text)
	if !utf8.Valid(text) {
		line := textfile.LineAt(text, bytes.IndexRune(text, utf8.RuneError))
		return nil, diag.Findings{rule.InvalidNodeConfig.At(locate(line, 0), "save it as UTF-8", "nodeadm refuses text that is not UTF-8, even in a comment")}
	}
	first, laterLine := firstDocument(text)
	root, findings := yamlx.Parse(first, locate)
	if laterLine > 0 {
		findings = append(findings, rule.LaterDocument.At(locate(laterLine, 1), "give each document its own part or file", "nodeadm silently drops every document after the first"))
	}
	if root == nil {
		return nil, findings
	}
	if root.IsNull() {
		return nil, append(findings, rule.InvalidNodeConfig.At(root.At, "remove the part, or put a blank line between its headers and its text", "nodeadm refuses an empty NodeConfig"))
	}
	root = asNodeadmReads(root, &findings)
	for _, required := range [][2]string{{"apiVersion", APIVersion}, {"kind", Kind}} {
		key, want := required[0], required[1]
		if given := root.Get(key); textOf(given) != want {
			at := root.At
			if given != nil {
				at = given.At
			}
			return nil, append(findings, rule.InvalidNodeConfig.At(at, "write "+key+": "+want, "nodeadm refuses a document whose %s is not %s", key, want))
		}
	}
	return root, append(findings, Check(root)...)
}

// firstDocument cuts at the marker that ends it, and gives the line of the
// marker before any further content.
func firstDocument(text []byte) (first []byte, laterLine int) {
	end, offset, number, markerLine, begun := len(text), 0, 0, 0, false
	for line := range strings.Lines(string(text)) {
		number++
		content := strings.TrimSpace(line)
		if isMarker := (strings.HasPrefix(line, "---") || strings.HasPrefix(line, "...")) && len(strings.Fields(line)[0]) == 3; isMarker {
			if begun {
				end, markerLine = min(end, offset), number
			}
			begun, content = true, strings.TrimSpace(line[3:])
		}
		if content != "" && content[0] != '#' && line[0] != '%' {
			if begun = true; markerLine > 0 {
				return text[:end], markerLine
			}
		}
		offset += len(line)
	}
	return text[:end], 0
}

var decimal = lazyregexp.New(`^[-+]?(\.\d+|\d+(\.\d*)?)([eE][-+]?\d+)?$`)

// asNodeadmReads respells the bare scalars on which nodeadm's YAML library and
// yamlx differ, so that the tree means to both what it meant to nodeadm.
func asNodeadmReads(node *yamlx.Node, findings *diag.Findings) *yamlx.Node {
	read := *node
	read.Items, read.Pairs = slices.Clone(node.Items), slices.Clone(node.Pairs)
	for i, item := range node.Items {
		read.Items[i] = asNodeadmReads(item, findings)
	}
	for i, pair := range node.Pairs {
		key := asNodeadmReads(pair.Key, findings)
		if key.Type() == yamlx.Bool {
			if key = yamlx.String(strconv.FormatBool(key.IsTrue()), key.At); key.Text != pair.Key.Text {
				*findings = append(*findings, rule.RetypedValue.At(key.At, "put it in quotes", "nodeadm reads the key %s as %s", pair.Key.Text, key.Text))
			}
		}
		read.Pairs[i] = yamlx.Pair{Key: key, Value: asNodeadmReads(pair.Value, findings)}
	}
	if node.Kind != yamlx.Scalar || !node.Plain || node.Tag != "" || node.IsNull() {
		return &read
	}
	digits := strings.ReplaceAll(node.Text, "_", "")
	whole, notWhole := strconv.ParseInt(digits, 0, 64)
	number, notNumber := strconv.ParseFloat(digits, 64)
	switch {
	case strings.EqualFold(node.Text, "y"), strings.EqualFold(node.Text, "n"):
		read.Text = strconv.FormatBool(strings.EqualFold(node.Text, "y"))
	case node.Type() == yamlx.Timestamp, strings.Contains(node.Text, ":") && node.Type() != yamlx.Str:
		read.Plain = false
	case node.Type() != yamlx.Str, strings.HasPrefix(node.Text, "_"):
	case notWhole == nil:
		read.Text = strconv.FormatInt(whole, 10)
	case notNumber == nil && decimal().MatchString(digits):
		read.Text = strconv.FormatFloat(number, 'f', -1, 64)
	}
	return &read
}
