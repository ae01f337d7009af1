package yamlx

import (
	"encoding/base64"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// The tags that Type returns.
const (
	Null      = "!!null"
	Bool      = "!!bool"
	Int       = "!!int"
	Float     = "!!float"
	Timestamp = "!!timestamp"
	Str       = "!!str"
	Binary    = "!!binary"
	Map       = "!!map"
	Seq       = "!!seq"

	// unloadable is a plain scalar that PyYAML gives a type and then fails to
	// construct, such as = or 2024-13-45. Its author can only have meant text.
	unloadable = "unloadable"
)

// Type is the tag that PyYAML gives the node.
func (n *Node) Type() string {
	switch {
	case n.Tag != "":
		return n.Tag
	case n.Kind == Mapping:
		return Map
	case n.Kind == Sequence:
		return Seq
	case n.Plain:
		if tag := plainType(n.Text); tag != unloadable {
			return tag
		}
	}
	return Str
}

// IsTrue reports whether the node, which may be nil, is a boolean that is true.
func (n *Node) IsTrue() bool {
	if n == nil || n.Type() != Bool {
		return false
	}
	text := strings.ToLower(n.Text)
	return text == "true" || text == "yes" || text == "on"
}

func (n *Node) scalarIdentity() string {
	tag, text := n.Type(), n.Text
	switch tag {
	case Null:
		text = ""
	case Bool:
		text = strconv.FormatBool(n.IsTrue())
	case Int:
		if number, err := strconv.ParseInt(strings.ReplaceAll(text, "_", ""), 0, 64); err == nil {
			text = strconv.FormatInt(number, 10)
		}
	}
	return tag + strconv.Itoa(len(text)) + " " + text
}

// Bytes is the content of a scalar, decoded if it is tagged !!binary.
func (n *Node) Bytes() ([]byte, error) {
	if n.Tag == Binary {
		return base64.StdEncoding.DecodeString(strings.Join(strings.Fields(n.Text), ""))
	}
	return []byte(n.Text), nil
}

// Loadable reports whether PyYAML's safe loader can construct the node under its tag.
func (n *Node) Loadable() bool {
	switch n.Tag {
	case "":
		return true
	case Map, "!!set":
		return n.Kind == Mapping
	case Seq, "!!omap", "!!pairs":
		return n.Kind == Sequence
	case Str, Binary:
		_, err := n.Bytes()
		return n.Kind == Scalar && err == nil
	}
	implied := plainType(n.Text)
	return n.Kind == Scalar && (implied == n.Tag || implied == Int && n.Tag == Float)
}

type numberPatterns struct{ integer, noDigits, float, timestamp *regexp.Regexp }

var numbers = sync.OnceValue(func() numberPatterns {
	const base60 = `(:[0-5]?\d)+`
	return numberPatterns{
		integer:  regexp.MustCompile(`^[-+]?(0b[01_]+|0x[[:xdigit:]_]+|0[0-7_]*|[1-9][\d_]*(` + base60 + `)?)$`),
		noDigits: regexp.MustCompile(`^[-+]?0[bx]_+$`),
		float: regexp.MustCompile(`^(([-+]?\d[\d_]*\.[\d_]*|\.\d[\d_]*)([eE][-+]\d+)?|[-+]?\d[\d_]*` + base60 +
			`\.[\d_]*|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$`),
		timestamp: regexp.MustCompile(`^(?:(\d{4}-\d\d-\d\d)|(\d{4}-\d\d?-\d\d?)(?:[Tt]|[ \t]+)(\d\d?:\d\d:\d\d)(?:\.\d*)?` +
			`(?:[ \t]*(?:Z|[-+]\d\d?(?::\d\d)?))?)$`),
	}
})

func plainType(text string) string {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return Null
	case "true", "True", "TRUE", "false", "False", "FALSE", "yes", "Yes", "YES", "no", "No", "NO", "on", "On", "ON", "off", "Off", "OFF":
		return Bool
	case "=", "<<":
		return unloadable
	}
	if !strings.ContainsAny(text[:1], "+-.0123456789") {
		return Str
	}
	switch patterns := numbers(); {
	case patterns.noDigits.MatchString(text):
		return unloadable
	case patterns.integer.MatchString(text):
		return Int
	case patterns.float.MatchString(text):
		return Float
	}
	return timestampType(text)
}

func timestampType(text string) string {
	match := numbers().timestamp.FindStringSubmatch(text)
	if match == nil {
		return Str
	}
	day, clock := match[1]+match[2], match[3]
	if clock == "" {
		clock = "0:00:00"
	}
	if moment, err := time.Parse("2006-1-2 15:04:05", day+" "+clock); err != nil || moment.Year() == 0 {
		return unloadable
	}
	return Timestamp
}
