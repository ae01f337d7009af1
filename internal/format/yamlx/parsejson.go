package yamlx

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/rule"
)

// ParseJSON is Parse for JSON, some of which yaml.v3 refuses: \/ and surrogate pairs.
func (l Limits) ParseJSON(text []byte, locate Locator) (*Node, diag.Findings) {
	if len(text) > l.Bytes {
		return nil, diag.Findings{rule.InputLimit.At(locate(1, 0), l.Hint, "the JSON is larger than %d KiB", l.Bytes>>10)}
	}
	r := jsonReader{text: text, decoder: json.NewDecoder(bytes.NewReader(text)), line: 1, column: 1}
	if mistake, found := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage))); found {
		r.advance(max(int(mistake.Offset)-1, 0))
		return nil, diag.Findings{rule.InvalidJSON.At(locate(r.line, r.column), "check the commas, quotes and brackets at or before this place", "invalid JSON: %v", mistake)}
	}
	r.decoder.UseNumber()
	b := builder{limits: l, locate: locate}
	return b.tree(r.value())
}

// jsonReader reads text that is known to be sound.
type jsonReader struct {
	text                 []byte
	decoder              *json.Decoder
	offset, line, column int
}

func (r *jsonReader) advance(to int) {
	for ; r.offset < to; r.offset++ {
		if c := r.text[r.offset]; c == '\n' {
			r.line, r.column = r.line+1, 1
		} else if utf8.RuneStart(c) {
			r.column++
		}
	}
}

func (r *jsonReader) value() *yaml.Node {
	start := int(r.decoder.InputOffset())
	for strings.IndexByte(" \t\r\n,:", r.text[start]) >= 0 {
		start++
	}
	r.advance(start)
	node := &yaml.Node{Kind: yaml.ScalarNode, Line: r.line, Column: r.column}
	token, _ := r.decoder.Token()
	switch token := token.(type) {
	case json.Delim:
		if node.Kind = yaml.SequenceNode; token == '{' {
			node.Kind = yaml.MappingNode
		}
		for r.decoder.More() {
			node.Content = append(node.Content, r.value())
		}
		_, _ = r.decoder.Token()
	case string:
		node.Value, node.Style = token, yaml.DoubleQuotedStyle
	case nil:
		node.Value = "null"
	default:
		node.Value = fmt.Sprint(token)
	}
	return node
}
