package yamlx

import (
	"bytes"
	"strings"

	"github.com/liftoff/liftoff/diag"
)

// Positions remembers where each decoded value was written, by paths such as
// steps[1].name. The zero value knows no position.
type Positions struct {
	file string
	// lines has those of each file in which a value was written.
	lines  map[string][][]byte
	values map[string]written
}

type written struct {
	at   diag.Position
	node *Node
}

// Has reports whether the file gave the path at all.
func (p Positions) Has(path string) bool {
	_, found := p.values[path]
	return found
}

// Node is what the file has at a path, or nil.
func (p Positions) Node(path string) *Node { return p.values[path].node }

// At is the position of a path or, failing that, of its nearest parent.
func (p Positions) At(path string) diag.Position {
	for path != "" && !p.Has(path) {
		path = path[:max(0, strings.LastIndexAny(path, ".["))]
	}
	if value, found := p.values[path]; found {
		return value.at
	}
	return diag.Position{File: p.file}
}

// Within locates places inside the text at path: exactly in a | block, and at
// the start of the value otherwise.
func (p Positions) Within(path string) Locator {
	node := p.values[path].node
	if node == nil || !node.Literal {
		return func(int, int) diag.Position { return p.At(path) }
	}
	textLines, fileLines := strings.Split(node.Text, "\n"), p.lines[node.At.File]
	return func(line, column int) diag.Position {
		at := diag.Position{File: node.At.File, Line: node.At.Line + line}
		if column > 0 && line > 0 && line <= len(textLines) && at.Line <= len(fileLines) {
			indent := len(bytes.TrimRight(fileLines[at.Line-1], "\r\n")) - len(textLines[line-1])
			at.Column = column + max(0, indent)
		}
		return at
	}
}
