package yamledit

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// place is an entry of the text, with its key's offset and the style around it.
type place struct {
	entry
	key  int
	flow bool
}

// Edits lists texts that may have the value at a path below a mapping, the best-looking
// first. Unless that mapping is the root, it must have the path's first key. No edit is
// to be trusted: parse it, and hold it against what [Dialect.With] gives.
func (d Document) Edits(node *yamlx.Node, path []string, value *yamlx.Node) []string {
	at := place{entry: entry{end: len(d.Text)}}
	flow := strings.HasPrefix(d.Text[d.offset(node.At):], "{")
	for ; len(path) > 0 && !d.isEmpty(node); path = path[1:] {
		if node.Kind != yamlx.Mapping || d.IsFunction(node) || strings.HasPrefix(d.Text[at.body:], "*") {
			return nil
		}
		key := -1
		if i := keyIndex(node, path[0]); i >= 0 {
			key = d.offset(node.Pairs[i].Key.At)
		}
		// A key that stands elsewhere has come by a merge.
		if key < at.colon || key >= at.end {
			if flow {
				return []string{d.addToFlow(at, d.With(nil, path, value))}
			}
			return d.addToBlock(at, d.With(nil, path, value))
		}
		node, at = node.Get(path[0]), place{scanEntry(d.Text, key, flow), key, flow}
		flow = flow || strings.HasPrefix(d.Text[at.body:], "{")
	}
	return d.replace(at, d.With(nil, path, value))
}

func (d Document) isEmpty(n *yamlx.Node) bool {
	return d.IsAbsent(n) || n.Kind == yamlx.Mapping && len(n.Pairs) == 0
}

// replace moves the comments of the old value to above its key.
func (d Document) replace(at place, value *yamlx.Node) []string {
	margin := d.margin(at.key)
	if rest := d.Text[at.end:lineEnd(d.Text, at.end)]; !at.flow {
		if at.end += len(rest); strings.TrimSpace(rest) != "" {
			at.comments = append(at.comments, strings.TrimSpace(rest))
		}
	}
	head := d.Text[:at.key] + strings.Join(append(at.comments, d.Text[at.key:at.colon]), d.newline()+margin)
	tail := d.Text[at.end:]

	inline := head + " " + d.flowText(value, "") + tail
	switch {
	case !at.flow:
		block := strings.TrimPrefix(blockText(yamlx.Keyed("key", value)), "key:")
		return []string{head + d.laidOut(block, margin) + d.endLine(tail), inline}
	case d.startsLine(at.key):
		return []string{head + " " + d.laidOut(d.flowText(value, d.step()), margin) + tail, inline}
	}
	return []string{inline}
}

// addToBlock prefers the mapping's end. A block scalar there may swallow what follows,
// or change when the file's last line gets an end, so there are other ways.
func (d Document) addToBlock(at place, pair *yamlx.Node) []string {
	margin := d.margin(at.body)
	end := lineEnd(d.Text, at.end)
	// Comments that are indented further belong to the last value.
	for next := nextLine(d.Text, end); next < len(d.Text); next = nextLine(d.Text, end) {
		line := d.Text[next:lineEnd(d.Text, next)]
		if spaces := indentation(line); spaces <= len(margin) || !strings.HasPrefix(line[spaces:], "#") {
			break
		}
		end = next + len(line)
	}
	block, inline := blockText(pair), pair.Pairs[0].Key.Text+": "+d.flowText(pair.Pairs[0].Value, "")
	return []string{
		d.Text[:end] + d.laidOut("\n"+block, margin) + d.endLine(d.Text[end:]),
		d.Text[:at.body] + d.laidOut(block, margin) + d.newline() + margin + d.Text[at.body:],
		d.Text[:end] + d.laidOut("\n"+inline, margin) + d.Text[end:],
	}
}

func (d Document) addToFlow(at place, pair *yamlx.Node) string {
	head, tail := strings.TrimSuffix(d.Text[:at.beforeLast], ",")+",", d.Text[at.beforeLast:]
	key, value := quote(pair.Pairs[0].Key.Text)+": ", pair.Pairs[0].Value
	members := scanner{text: d.Text, at: at.body + 1}
	if !members.skipSpace() || !d.startsLine(at.end-1) {
		return head + " " + key + d.flowText(value, "") + tail
	}
	comment := lineEnd(tail, 0)
	return head + tail[:comment] + d.laidOut("\n"+key+d.flowText(value, d.step()), d.margin(members.at)) + tail[comment:]
}

// laidOut gives new text the document's line ends, and a margin from its second line on.
func (d Document) laidOut(text, margin string) string {
	lines := strings.Split(text, "\n")
	for i := 1; i < len(lines); i++ {
		if lines[i] != "" {
			lines[i] = margin + lines[i]
		}
	}
	return strings.Join(lines, d.newline())
}

func (d Document) newline() string {
	if strings.HasPrefix(d.Text[lineEnd(d.Text, 0):], "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// endLine ends the last line of a block scalar that ends the file.
func (d Document) endLine(tail string) string { return cmp.Or(tail, d.newline()) }

// margin is the indentation of the line that holds an offset.
func (d Document) margin(at int) string {
	line := d.Text[lineStart(d.Text, at):at]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

func (d Document) startsLine(at int) bool { return len(d.margin(at)) == column(d.Text, at) }

// step is one level of indentation in flow style.
func (d Document) step() string { return cmp.Or(d.margin(d.offset(d.Root.Pairs[0].Key.At)), "  ") }

// offset finds a position by counting as the parser does: in characters, and in
// YAML with its further line breaks.
func (d Document) offset(position diag.Position) int {
	breaks := "\n\r\u0085\u2028\u2029"
	if d.JSON {
		breaks = "\n"
	}
	line, column := 1, 1
	for at := 0; at < len(d.Text); {
		if line == position.Line && column == position.Column {
			return at
		}
		r, size := utf8.DecodeRuneInString(d.Text[at:])
		if column++; strings.ContainsRune(breaks, r) && !strings.HasPrefix(d.Text[at:], "\r\n") {
			line, column = line+1, 1
		}
		at += size
	}
	return len(d.Text)
}
