package yamlx

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"
)

// JSON writes the value with its keys in order. A scalar that JSON has no type
// for, such as a date, becomes its text.
func (n *Node) JSON() []byte { return n.appendJSON(nil) }

func (n *Node) appendJSON(out []byte) []byte {
	switch n.Kind {
	case Mapping:
		out = append(out, '{')
		for i, pair := range n.Pairs {
			if i > 0 {
				out = append(out, ',')
			}
			out = pair.Value.appendJSON(append(appendString(out, pair.Key.Text), ':'))
		}
		return append(out, '}')
	case Sequence:
		out = append(out, '[')
		for i, item := range n.Items {
			if i > 0 {
				out = append(out, ',')
			}
			out = item.appendJSON(out)
		}
		return append(out, ']')
	case Scalar:
	}
	switch digits := strings.ReplaceAll(n.Text, "_", ""); n.Type() {
	case Null:
		return append(out, "null"...)
	case Bool:
		return strconv.AppendBool(out, n.IsTrue())
	case Int:
		if number, err := strconv.ParseInt(digits, 0, 64); err == nil {
			return strconv.AppendInt(out, number, 10)
		}
	case Float:
		if number, err := strconv.ParseFloat(digits, 64); err == nil && !math.IsInf(number, 0) {
			return strconv.AppendFloat(out, number, 'g', -1, 64)
		}
	}
	return appendString(out, n.Text)
}

func appendString(out []byte, text string) []byte {
	quoted, _ := json.Marshal(text) // A string cannot fail.
	return append(out, quoted...)
}
