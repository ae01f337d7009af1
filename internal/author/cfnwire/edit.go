package cfnwire

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// document is a template's text and what it means.
type document struct {
	name, text string
	*cfntemplate.Template
}

// parse keeps the text's own line ends, which do not move any position.
func parse(name, text string) (document, diag.Findings) {
	parsed, findings := cfntemplate.Parse(name, []byte(text))
	return document{name, text, parsed}, findings
}

// set gives the document with a value at a path. No edit is trusted: the result is
// parsed again and must differ from the old tree in that value alone.
func (d document) set(path []string, value *yamlx.Node) (document, bool) {
	want := with(d.Root, path, value)
	for _, text := range d.edits(path, value) {
		if edited, findings := parse(d.name, text); !findings.HasErrors() && same(edited.Root, want) {
			return edited, true
		}
	}
	return d, false
}

// place is an entry of the text, with its key's offset and the style around it.
type place struct {
	entry
	key  int
	flow bool
}

// edits lists texts that may have the value at the path, the best-looking first.
func (d document) edits(path []string, value *yamlx.Node) []string {
	node, at := d.Root, place{entry: entry{end: len(d.text)}}
	flow := strings.HasPrefix(d.text[d.offset(node.At):], "{")
	for ; len(path) > 0 && !isEmpty(node); path = path[1:] {
		if node.Kind != yamlx.Mapping || cfntemplate.IsFunction(node) || strings.HasPrefix(d.text[at.body:], "*") {
			return nil
		}
		key := -1
		if i := keyIndex(node, path[0]); i >= 0 {
			key = d.offset(node.Pairs[i].Key.At)
		}
		// A key that stands elsewhere has come by a merge.
		if key < at.colon || key >= at.end {
			if flow {
				return []string{d.addToFlow(at, with(nil, path, value))}
			}
			return d.addToBlock(at, with(nil, path, value))
		}
		node, at = node.Get(path[0]), place{scanEntry(d.text, key, flow), key, flow}
		flow = flow || strings.HasPrefix(d.text[at.body:], "{")
	}
	return d.replace(at, with(nil, path, value))
}

func isEmpty(n *yamlx.Node) bool {
	return cfntemplate.IsAbsent(n) || n.Kind == yamlx.Mapping && len(n.Pairs) == 0
}

// replace moves the comments of the old value to above its key.
func (d document) replace(at place, value *yamlx.Node) []string {
	margin := d.margin(at.key)
	if rest := d.text[at.end:lineEnd(d.text, at.end)]; !at.flow {
		if at.end += len(rest); strings.TrimSpace(rest) != "" {
			at.comments = append(at.comments, strings.TrimSpace(rest))
		}
	}
	head := d.text[:at.key] + strings.Join(append(at.comments, d.text[at.key:at.colon]), d.newline()+margin)
	tail := d.text[at.end:]

	inline := head + " " + flowText(value, "") + tail
	switch {
	case !at.flow:
		block := strings.TrimPrefix(blockText(mapping("key", value)), "key:")
		return []string{head + d.laidOut(block, margin) + d.endLine(tail), inline}
	case d.startsLine(at.key):
		return []string{head + " " + d.laidOut(flowText(value, d.step()), margin) + tail, inline}
	}
	return []string{inline}
}

// addToBlock prefers the mapping's end. A block scalar there may swallow what follows,
// or change when the file's last line gets an end, so there are other ways.
func (d document) addToBlock(at place, pair *yamlx.Node) []string {
	margin := d.margin(at.body)
	end := lineEnd(d.text, at.end)
	// Comments that are indented further belong to the last value.
	for next := nextLine(d.text, end); next < len(d.text); next = nextLine(d.text, end) {
		line := d.text[next:lineEnd(d.text, next)]
		if spaces := indentation(line); spaces <= len(margin) || !strings.HasPrefix(line[spaces:], "#") {
			break
		}
		end = next + len(line)
	}
	block, inline := blockText(pair), pair.Pairs[0].Key.Text+": "+flowText(pair.Pairs[0].Value, "")
	return []string{
		d.text[:end] + d.laidOut("\n"+block, margin) + d.endLine(d.text[end:]),
		d.text[:at.body] + d.laidOut(block, margin) + d.newline() + margin + d.text[at.body:],
		d.text[:end] + d.laidOut("\n"+inline, margin) + d.text[end:],
	}
}

func (d document) addToFlow(at place, pair *yamlx.Node) string {
	head, tail := strings.TrimSuffix(d.text[:at.beforeLast], ",")+",", d.text[at.beforeLast:]
	key, value := quote(pair.Pairs[0].Key.Text)+": ", pair.Pairs[0].Value
	members := scanner{text: d.text, at: at.body + 1}
	if !members.skipSpace() || !d.startsLine(at.end-1) {
		return head + " " + key + flowText(value, "") + tail
	}
	comment := lineEnd(tail, 0)
	return head + tail[:comment] + d.laidOut("\n"+key+flowText(value, d.step()), d.margin(members.at)) + tail[comment:]
}

// laidOut gives new text the document's line ends, and a margin from its second line on.
func (d document) laidOut(text, margin string) string {
	lines := strings.Split(text, "\n")
	for i := 1; i < len(lines); i++ {
		if lines[i] != "" {
			lines[i] = margin + lines[i]
		}
	}
	return strings.Join(lines, d.newline())
}

func (d document) newline() string {
	if strings.HasPrefix(d.text[lineEnd(d.text, 0):], "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// endLine ends the last line of a block scalar that ends the file.
func (d document) endLine(tail string) string { return cmp.Or(tail, d.newline()) }

// margin is the indentation of the line that holds an offset.
func (d document) margin(at int) string {
	line := d.text[lineStart(d.text, at):at]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

func (d document) startsLine(at int) bool { return len(d.margin(at)) == column(d.text, at) }

// step is one level of indentation in flow style.
func (d document) step() string { return cmp.Or(d.margin(d.offset(d.Root.Pairs[0].Key.At)), "  ") }

// offset finds a position by counting as the parser does: in characters, and in
// YAML with its further line breaks.
func (d document) offset(position diag.Position) int {
	breaks := "\n\r\u0085\u2028\u2029"
	if d.JSON {
		breaks = "\n"
	}
	line, column := 1, 1
	for at := 0; at < len(d.text); {
		if line == position.Line && column == position.Column {
			return at
		}
		r, size := utf8.DecodeRuneInString(d.text[at:])
		if column++; strings.ContainsRune(breaks, r) && !strings.HasPrefix(d.text[at:], "\r\n") {
			line, column = line+1, 1
		}
		at += size
	}
	return len(d.text)
}
