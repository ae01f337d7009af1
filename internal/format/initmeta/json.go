package initmeta

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// JSON spells a value as AWS's helpers do, with Python's json module: keys in order, a
// space after each separator, and only ASCII. With an empty indent it is one line.
func JSON(value *yamlx.Node, indent string) []byte { return appendJSON(nil, value, indent, 0) }

func appendJSON(out []byte, n *yamlx.Node, indent string, depth int) []byte {
	if n.Kind == yamlx.Scalar {
		return appendScalar(out, n)
	}
	brackets, count := "[]", len(n.Items)
	if n.Kind == yamlx.Mapping {
		brackets, count = "{}", len(n.Pairs)
	}
	out = append(out, brackets[0])
	for i := range count {
		if i > 0 {
			out = append(out, ',')
		}
		if indent != "" {
			out = append(append(out, '\n'), strings.Repeat(indent, depth+1)...)
		} else if i > 0 {
			out = append(out, ' ')
		}
		if n.Kind == yamlx.Mapping {
			out = appendJSON(append(appendString(out, n.Pairs[i].Key.Text), ": "...), n.Pairs[i].Value, indent, depth+1)
		} else {
			out = appendJSON(out, n.Items[i], indent, depth+1)
		}
	}
	if indent != "" && count > 0 {
		out = append(append(out, '\n'), strings.Repeat(indent, depth)...)
	}
	return append(out, brackets[1])
}

func appendScalar(out []byte, n *yamlx.Node) []byte {
	if kind := n.Type(); kind == yamlx.Null || kind == yamlx.Bool {
		return append(out, n.JSON()...)
	}
	number, err := strconv.ParseFloat(n.Text, 64)
	switch size := math.Abs(number); {
	case !n.Plain || !json.Valid([]byte(n.Text)):
		return appendString(out, n.Text)
	case err != nil || !strings.ContainsAny(n.Text, ".eE"):
		return append(out, n.Text...)
	case size >= 1e16 || size != 0 && size < 1e-4:
		return strconv.AppendFloat(out, number, 'e', -1, 64)
	case number == math.Trunc(number):
		return strconv.AppendFloat(out, number, 'f', 1, 64)
	}
	return strconv.AppendFloat(out, number, 'f', -1, 64)
}

func appendString(out []byte, text string) []byte {
	out = append(out, '"')
	for _, c := range text {
		if i := strings.IndexRune("\"\\\b\f\n\r\t", c); i >= 0 {
			out = append(out, '\\', `"\bfnrt`[i])
		} else if c >= ' ' && c <= '~' {
			out = append(out, byte(c))
		} else {
			for _, unit := range utf16.AppendRune(nil, c) {
				out = fmt.Appendf(out, `\u%04x`, unit)
			}
		}
	}
	return append(out, '"')
}
