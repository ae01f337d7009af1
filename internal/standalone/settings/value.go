package settings

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/yamlx"
)

// place is a key of the mapping at a path.
type place struct{ path, key string }

// reader remembers which keys were asked for.
type reader struct {
	asked map[place]bool
	// reported has the paths of the values that have a finding.
	reported map[string]bool
	users    map[*yamlx.Node]bool
	findings diag.Findings
}

func newReader(user *yamlx.Node, image []*yamlx.Node) (*reader, value) {
	r := &reader{asked: map[place]bool{}, reported: map[string]bool{}, users: map[*yamlx.Node]bool{}}
	r.claim(user)
	merged := &yamlx.Node{Kind: yamlx.Mapping}
	for _, layer := range slices.Concat(image, []*yamlx.Node{user}) {
		merged = overlay(merged, layer)
	}
	r.claimMerged(merged, user)
	return r, value{r, merged, ""}
}

func (r *reader) claim(node *yamlx.Node) {
	r.users[node] = true
	for _, item := range node.Items {
		r.claim(item)
	}
	for _, pair := range node.Pairs {
		r.claim(pair.Value)
	}
}

// claimMerged makes a mapping the user's if they wrote any of it.
func (r *reader) claimMerged(merged, user *yamlx.Node) {
	r.users[merged] = true
	places := merged.Index()
	for _, pair := range user.Pairs {
		r.claimMerged(merged.Pairs[places[pair.Key.Identity()]].Value, pair.Value)
	}
}

// overlay joins mappings, and otherwise takes the upper value whole.
func overlay(lower, upper *yamlx.Node) *yamlx.Node {
	if lower.Kind != yamlx.Mapping || upper.Kind != yamlx.Mapping {
		return upper
	}
	joined, places := &yamlx.Node{Kind: yamlx.Mapping, At: upper.At, Pairs: slices.Clone(lower.Pairs)}, lower.Index()
	for _, pair := range upper.Pairs {
		if i, shared := places[pair.Key.Identity()]; shared {
			joined.Pairs[i] = yamlx.Pair{Key: pair.Key, Value: overlay(lower.Pairs[i].Value, pair.Value)}
		} else {
			joined.Pairs = append(joined.Pairs, pair)
		}
	}
	return joined
}

// refuseUnread passes over keys that hold only anchors, which start with _, . or x-.
func (r *reader) refuseUnread(node *yamlx.Node, path string) {
	if r.reported[path] {
		return
	}
	for i, item := range node.Items {
		r.refuseUnread(item, fmt.Sprintf("%s[%d]", path, i))
	}
	for _, pair := range node.Pairs {
		key, below := pair.Key.Text, yamlx.Join(path, pair.Key.Text)
		switch {
		case r.asked[place{path, key}]:
			r.refuseUnread(pair.Value, below)
		case path == "" && (strings.HasPrefix(key, "_") || strings.HasPrefix(key, ".") || strings.HasPrefix(key, "x-")):
		default:
			r.findings = append(r.findings, Unsupported(pair.Key.At, "the key "+strconv.Quote(below)))
		}
	}
}

// Unsupported is the finding for something that only cloud-init can do.
func Unsupported(at diag.Position, what string) diag.Finding {
	return diag.Finding{Rule: RuleUnsupported, Severity: diag.Error, Position: at,
		Message: what + " is not supported without cloud-init", Hint: "do it in a script, or use an image with cloud-init"}
}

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

// keys lists those of a mapping, without marking them.
func (v value) keys() (keys []string) {
	if !v.is(yamlx.Map) {
		v.mustBe("a mapping")
		return nil
	}
	for _, pair := range v.node.Pairs {
		keys = append(keys, pair.Key.Text)
	}
	return keys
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
	if v.isSet() && v.node.Kind == yamlx.Scalar {
		return []string{v.text()}
	}
	for _, item := range v.items() {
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
		v.report(diag.Finding{Rule: yamlx.RuleInvalidValue, Severity: diag.Error, Position: v.node.At, Message: v.path + " " + problem, Hint: hint})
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
	if !v.reader.users[v.node] {
		finding.Severity = diag.Note
	}
	if !v.reader.reported[v.path] {
		v.reader.findings = append(v.reader.findings, finding)
	}
	v.reader.reported[v.path] = true
}
