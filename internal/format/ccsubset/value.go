package ccsubset

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// value is a place in the config, which need not be set. A method that meets the
// wrong type reports it, and returns what it would for a place that is not set.
// No finding shows a value, which may be a password.
type value struct {
	reader *reader
	node   *yamlx.Node
	path   string
}

func (v value) isSet() bool { return v.node != nil && v.node.Type() != yamlx.Null }

// is reports whether the value has a type, such as [yamlx.Bool].
func (v value) is(tag string) bool { return v.node != nil && v.node.Type() == tag }

// get returns the first of a mapping's keys that is there, and marks it as supported.
func (v value) get(keys ...string) value {
	if v.isSet() && !v.is(yamlx.Map) {
		v.mustBe("a mapping")
	}
	key := keys[max(slices.IndexFunc(keys, func(key string) bool { return v.node.Get(key) != nil }), 0)]
	v.reader.asked[place{v.path, key}] = true
	return value{v.reader, v.node.Get(key), yamlx.Join(v.path, key)}
}

func (v value) items() (items []value) {
	if !v.is(yamlx.Seq) {
		v.mustBe("a list")
		return nil
	}
	for i, item := range v.node.Items {
		items = append(items, value{v.reader, item, fmt.Sprintf("%s[%d]", v.path, i)})
	}
	return items
}

// text takes any scalar as it was written.
func (v value) text() string {
	if !v.isSet() || v.node.Kind != yamlx.Scalar {
		v.mustBe("text")
		return ""
	}
	data, err := v.node.Bytes()
	if err != nil {
		v.mustBe("valid base64")
	}
	return string(data)
}

// texts takes a list, or one text in place of it.
func (v value) texts() (texts []string) {
	for _, item := range v.oneOrMore() {
		texts = append(texts, item.text())
	}
	return texts
}

// flag also takes the words for true and false in quotes.
func (v value) flag(otherwise bool) bool {
	if !v.isSet() {
		return otherwise
	}
	switch strings.ToLower(strings.TrimSpace(v.node.Text)) {
	case "true", "yes", "on", "1":
		return true
	case "false", "no", "off", "0":
		return false
	}
	v.mustBe("true or false")
	return otherwise
}

// number reads a leading 0 as octal, as YAML 1.1 does.
func (v value) number(otherwise int64) int64 {
	if !v.isSet() {
		return otherwise
	}
	number, err := strconv.ParseInt(v.node.Text, 0, 64)
	if err != nil {
		v.mustBe("a whole number")
		return otherwise
	}
	return number
}

func (v value) mustBe(what string) { v.invalid("write it as "+what, "must be "+what) }

// invalid reports a value that is set, and wrong. The problem follows its path.
func (v value) invalid(hint, problem string) {
	if v.isSet() {
		v.report(rule.InvalidValue.At(v.node.At, hint, "%s %s", v.path, problem))
	}
}

// unsupported reports a value that is set, and that only cloud-init can act on.
func (v value) unsupported(what string) {
	if v.isSet() {
		v.report(Unsupported(v.node.At, fmt.Sprintf("%s (%s)", what, v.path)))
	}
}

// report says one thing about a value, and nothing more about the keys within it.
func (v value) report(finding diag.Finding) {
	if !v.reader.fromUser[v.node] {
		finding.Severity = diag.Note
	}
	if !v.reader.reported[v.path] {
		v.reader.findings = append(v.reader.findings, finding)
	}
	v.reader.reported[v.path] = true
}

// keyed is a value of a mapping whose keys are the user's to choose.
type keyed struct {
	value
	key value
}

// byKey marks every key of a mapping as supported.
func (v value) byKey() (entries []keyed) {
	if !v.is(yamlx.Map) {
		v.mustBe("a mapping")
		return nil
	}
	for _, pair := range v.node.Pairs {
		path := yamlx.Join(v.path, pair.Key.Text)
		v.reader.asked[place{v.path, pair.Key.Text}] = true
		v.reader.fromUser[pair.Key] = v.reader.fromUser[pair.Value]
		entries = append(entries, keyed{value{v.reader, pair.Value, path}, value{v.reader, pair.Key, path}})
	}
	return entries
}

// shaped takes text that fits a pattern, less the line break that ends a block scalar.
func (v value) shaped(pattern func() *regexp.Regexp, what string) string {
	text := strings.TrimRight(v.text(), "\r\n")
	if text != "" && !pattern().MatchString(text) {
		v.mustBe(what)
		return ""
	}
	return text
}

// oneOrMore takes a list, or one scalar in place of it.
func (v value) oneOrMore() []value {
	if v.isSet() && v.node.Kind == yamlx.Scalar {
		return []value{v}
	}
	return v.items()
}

// emptyEntry reports an item of a list that is a dash and no more.
func (v value) emptyEntry() {
	v.report(rule.InvalidValue.At(v.node.At, "fill it in, or remove it", "%s is empty", v.path))
}

// isTheUsers reports whether the user set the value, and not the image.
func (v value) isTheUsers() bool { return v.isSet() && v.reader.fromUser[v.node] }
