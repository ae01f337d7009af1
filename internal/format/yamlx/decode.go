package yamlx

import (
	"bytes"
	"cmp"
	"encoding"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/rule"
)

// Referrer is a value that may also be written as {ref: NAME}, or as a function.
type Referrer interface {
	// SetReference takes a node that is not plain text, and reports what is wrong with it.
	SetReference(path string, node *Node) diag.Findings
}

// Decode fills the struct that into points to, by its json tags (see Fields),
// and reports every key or value that does not fit. The file may have a byte
// order mark, UTF-16 or CRLF.
//
// A string takes any scalar as written, so 0644 stays "0644". A scalar goes to
// an [encoding.TextUnmarshaler] if there is one, and a struct that is one may
// still be written out as a mapping. A *Node takes any mapping. A key with no value
// is left at zero.
func Decode(file string, data []byte, into any) (Positions, diag.Findings) {
	text := textfile.Clean(data)
	root, findings := Parse(text, InFile(file))
	if root == nil {
		return Positions{file: file}, findings
	}
	positions, more := DecodeTree(file, root, into, Positions{lines: map[string][][]byte{file: slices.Collect(bytes.Lines(text))}})
	return positions, append(findings, more...)
}

// DecodeTree is Decode for a tree that is put together from files which have each been decoded.
func DecodeTree(file string, root *Node, into any, origins ...Positions) (Positions, diag.Findings) {
	d := decoder{positions: Positions{file: file, lines: map[string][][]byte{}, values: map[string]written{}}}
	for _, origin := range origins {
		maps.Copy(d.positions.lines, origin.lines)
	}
	d.decode("", root.At, root, reflect.ValueOf(into).Elem())
	return d.positions, d.findings
}

type decoder struct {
	positions Positions
	findings  diag.Findings
}

func (d *decoder) invalid(path string, node *Node, hint, format string, args ...any) {
	d.findings = append(d.findings, rule.InvalidValue.At(node.At, hint, "%s %s", cmp.Or(path, "the file"), fmt.Sprintf(format, args...)))
}

func (d *decoder) decode(path string, keyAt diag.Position, node *Node, into reflect.Value) {
	if node.Kind == Scalar && node.Text != "" {
		keyAt = node.At
	}
	d.positions.values[path] = written{keyAt, node}
	switch referrer, refers := reflect.TypeAssert[Referrer](into.Addr()); {
	case node.Tag != "" && node.Tag != Str && refers:
		d.findings = append(d.findings, referrer.SetReference(path, node)...)
	case node.Tag != "" && node.Tag != Str:
		d.invalid(path, node, "write the value itself, and put quotes round text that starts with !", "cannot have the tag %s", node.Tag)
	case node.Type() == Null && (node.Text == "" || !takesText(into)):
	default:
		d.decodeValue(path, node, into)
	}
}

func takesText(v reflect.Value) bool {
	_, refers := reflect.TypeAssert[Referrer](v.Addr())
	return refers || v.Kind() == reflect.String
}

func (d *decoder) decodeValue(path string, node *Node, into reflect.Value) {
	if into.Type() == reflect.TypeFor[*Node]() {
		if node.Kind != Mapping {
			d.invalid(path, node, `write "key: value" entries`, "must be a mapping, not %s", node.Describe())
		}
		into.Set(reflect.ValueOf(node))
		return
	}
	if into.Kind() == reflect.Pointer {
		into.Set(reflect.New(into.Type().Elem()))
		d.decodeValue(path, node, into.Elem())
		return
	}
	unmarshaler, unmarshals := reflect.TypeAssert[encoding.TextUnmarshaler](into.Addr())
	referrer, refers := reflect.TypeAssert[Referrer](into.Addr())
	switch kind := into.Kind(); {
	case unmarshals && node.Kind == Scalar:
		if err := unmarshaler.UnmarshalText([]byte(node.Text)); err != nil {
			d.invalid(path, node, "", "is not valid: %v", err)
		}
	case refers && !hasOwnKey(node, into.Type()):
		d.findings = append(d.findings, referrer.SetReference(path, node)...)
	case (kind == reflect.Struct || kind == reflect.Map) && node.Kind != Mapping:
		d.invalid(path, node, `write "key: value" entries`, "must be a mapping, not %s", node.Describe())
	case kind == reflect.Struct:
		d.decodeStruct(path, node, into)
	case kind == reflect.Map:
		d.decodeMap(path, node, into)
	case kind == reflect.Slice && !unmarshals:
		d.decodeSlice(path, node, into)
	default:
		d.decodeScalar(path, node, into)
	}
}

// hasOwnKey reports a mapping that is no reference, because it has a key of the struct itself.
func hasOwnKey(node *Node, into reflect.Type) bool {
	return into.Kind() == reflect.Struct && slices.ContainsFunc(Fields(into), func(f Field) bool { return node.Get(f.Key) != nil })
}

func (d *decoder) decodeStruct(path string, node *Node, into reflect.Value) {
	fields := Fields(into.Type())
	for _, pair := range node.Pairs {
		key := pair.Key.Text
		if i := slices.IndexFunc(fields, func(f Field) bool { return f.Key == key }); i >= 0 {
			d.decode(Join(path, key), pair.Key.At, pair.Value, into.FieldByIndex(fields[i].Index))
			continue
		}
		var keys []string
		for _, field := range fields {
			keys = append(keys, field.Key)
		}
		message := fmt.Sprintf("unknown key %q", key)
		if path != "" {
			message += " in " + path
		}
		hint := wording.Hint(key, keys)
		if strings.Contains(key, textfile.NoBreakSpace) {
			hint = textfile.NoBreakHint
		}
		d.findings = append(d.findings, rule.UnknownKey.At(pair.Key.At, hint, "%s", message))
	}
}

func (d *decoder) decodeMap(path string, node *Node, into reflect.Value) {
	into.Set(reflect.MakeMap(into.Type()))
	for _, pair := range node.Pairs {
		value := reflect.New(into.Type().Elem()).Elem()
		d.decode(Join(path, pair.Key.Text), pair.Key.At, pair.Value, value)
		into.SetMapIndex(reflect.ValueOf(pair.Key.Text).Convert(into.Type().Key()), value)
	}
}

func (d *decoder) decodeSlice(path string, node *Node, into reflect.Value) {
	if node.Kind != Sequence {
		d.invalid(path, node, `start each item with "- ", or write [a, b]`, "must be a list, not %s", node.Describe())
		return
	}
	into.Set(reflect.MakeSlice(into.Type(), len(node.Items), len(node.Items)))
	for i, item := range node.Items {
		d.decode(fmt.Sprintf("%s[%d]", path, i), item.At, item, into.Index(i))
	}
}

func (d *decoder) decodeScalar(path string, node *Node, into reflect.Value) {
	switch {
	case node.Get("ref") != nil, node.Get("sub") != nil, node.Get("Ref") != nil, len(node.Pairs) == 1 && strings.HasPrefix(node.Pairs[0].Key.Text, "Fn::"):
		d.invalid(path, node, "write the value itself", "cannot be a reference")
	case node.Kind != Scalar:
		d.invalid(path, node, `put quotes round text that holds ": " or starts with { or [`, "must be a single value, not %s", node.Describe())
	case into.Kind() == reflect.String:
		into.SetString(node.Text)
	case into.Kind() == reflect.Bool:
		word := &Node{Text: strings.ToLower(node.Text), Plain: true}
		if word.Type() != Bool {
			d.invalid(path, node, "write true or false", "is neither true nor false")
		}
		into.SetBool(word.IsTrue())
	default:
		d.decodeInteger(path, node, into)
	}
}

func (d *decoder) decodeInteger(path string, node *Node, into reflect.Value) {
	number, err := strconv.ParseInt(node.Text, 10, 64)
	switch {
	case err == nil && into.CanInt() && !into.OverflowInt(number):
		into.SetInt(number)
	case err == nil && into.CanUint() && number >= 0 && !into.OverflowUint(uint64(number)):
		into.SetUint(uint64(number))
	default:
		d.invalid(path, node, "write digits only", "must be a whole number within range")
	}
}
