package initmeta

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// maxFindings bounds the warnings, and the errors, about one config or about the rest.
const maxFindings = 100

// reader turns nodes into values, and gathers what is wrong with them.
type reader struct {
	findings         diag.Findings
	warnings, errors int
}

// report makes a finding whose message starts with the entry's path.
func (r *reader) report(broken rule.Rule, e Entry, hint, format string, args ...any) {
	count := &r.warnings
	if broken.Severity == diag.Error {
		count = &r.errors
	}
	if *count++; *count <= maxFindings {
		r.findings = append(r.findings, broken.At(e.At, hint, "%s %s", e.Path, fmt.Sprintf(format, args...)))
	}
}

func (r *reader) invalid(e Entry, hint, problem string) {
	r.report(rule.InitInvalid, e, hint, "%s", problem)
}

func (r *reader) ignored(e Entry, hint, format string, args ...any) {
	r.report(rule.InitIgnored, e, hint, format+", so it is ignored", args...)
}

// shown is a key as part of a path. Every path under it repeats it, so a long one is cut.
func shown(name string) string { return wording.Cut(name, 200, "…") }

func (e Entry) child(pair yamlx.Pair) Entry {
	return Entry{Name: pair.Key.Text, Path: e.Path + "." + shown(pair.Key.Text), At: pair.Key.At, Node: pair.Value}
}

// get gives the entry under a key, which has no Node if the key is absent or null.
func (e Entry) get(key string) Entry {
	if e.Node != nil {
		for _, pair := range e.Node.Pairs {
			if pair.Key.Text == key && pair.Value.Type() != yamlx.Null {
				return e.child(pair)
			}
		}
	}
	return Entry{Name: key, Path: e.Path + "." + key, At: e.At}
}

// IsEmpty reports what Python takes for false, which the helpers treat as absent.
func IsEmpty(n *yamlx.Node) bool {
	if n == nil || n.Kind != yamlx.Scalar {
		return n == nil || len(n.Items)+len(n.Pairs) == 0
	}
	kind := n.Type()
	return n.Text == "" || kind == yamlx.Null || kind == yamlx.Bool && !n.IsTrue() || n.Plain && (n.Text == "0" || n.Text == "0.0")
}

func isUnknown(n *yamlx.Node) bool { return n != nil && ref.In(n.Text) }

// isMapping reports whether the entry can be read as a mapping, if only as an empty one.
func (r *reader) isMapping(broken rule.Rule, e Entry, hint string) bool {
	switch {
	case IsEmpty(e.Node) || e.Node.Kind == yamlx.Mapping:
		return true
	case !isUnknown(e.Node):
		r.report(broken, e, hint, "is %s, and must be a mapping", e.Node.Describe())
	}
	return false
}

// entries lists a mapping in the order written.
func (r *reader) entries(e Entry, hint string) (entries []Entry) {
	if r.isMapping(rule.InitInvalid, e, hint) && e.Node != nil {
		for _, pair := range e.Node.Pairs {
			entries = append(entries, e.child(pair))
		}
	}
	return entries
}

// sorted lists a mapping by the code points of its keys.
func (r *reader) sorted(e Entry, hint string) []Entry {
	entries := r.entries(e, hint)
	slices.SortStableFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	return entries
}

// record is isMapping for a mapping with fixed keys, and warns of any other key.
func (r *reader) record(broken rule.Rule, e Entry, keys ...string) bool {
	if e.Node == nil || e.Node.Kind != yamlx.Mapping {
		return r.isMapping(broken, e, "its keys are "+strings.Join(keys, ", "))
	}
	for _, pair := range e.Node.Pairs {
		if !slices.Contains(keys, pair.Key.Text) && r.warnings < maxFindings {
			r.ignored(e.child(pair), wording.Hint(shown(pair.Key.Text), keys), "is not a key that cfn-init knows")
		}
	}
	return true
}

// text takes any scalar as it is written, since CloudFormation may pass each as a string.
func (r *reader) text(broken rule.Rule, e Entry) string {
	switch {
	case e.Node == nil || e.Node.Type() == yamlx.Null:
		return ""
	case e.Node.Kind != yamlx.Scalar && !IsEmpty(e.Node):
		r.report(broken, e, "write one string", "is %s, and must be text", e.Node.Describe())
	}
	return e.Node.Text
}

// items reads a list of names. A lone name needs no list, and a mapping gives its keys.
func (r *reader) items(broken rule.Rule, e Entry) (items []*yamlx.Node) {
	if IsEmpty(e.Node) {
		return nil
	}
	if e.Node.Kind == yamlx.Scalar {
		return []*yamlx.Node{e.Node}
	}
	for _, pair := range e.Node.Pairs {
		items = append(items, pair.Key)
	}
	if items != nil {
		r.report(rule.InitIgnored, e, "write a list", "is a mapping, of which only the keys count")
	}
	for _, item := range e.Node.Items {
		if r.text(broken, Entry{Path: "an item of " + e.Path, At: item.At, Node: item}) != "" {
			items = append(items, item)
		}
	}
	return items
}

func (r *reader) texts(broken rule.Rule, e Entry) (texts []string) {
	for _, item := range r.items(broken, e) {
		texts = append(texts, item.Text)
	}
	return texts
}

// boolean is nil for an absent key. All that is not a word for true is false.
func (r *reader) boolean(parent Entry, key string) *bool {
	node := parent.Node.Get(key)
	if node == nil || isUnknown(node) {
		return nil
	}
	word := strings.ToLower(strings.TrimSpace(node.Text))
	value := node.IsTrue() || slices.Contains([]string{"true", "yes", "y", "1"}, word) || node.Plain && word == "1.0"
	if !value && !IsEmpty(node) && !slices.Contains([]string{"false", "no", "n", "0", "off"}, word) {
		r.report(rule.InitIgnored, parent.get(key), "write true or false", "counts as false, as does all but true, yes, y and 1")
	}
	return &value
}

// id reads a uid or a gid, and is nil if there is none.
func (r *reader) id(e Entry) *int {
	text := strings.TrimSpace(r.text(rule.InitInvalid, e))
	if text == "" || ref.In(text) {
		return nil
	}
	id, err := strconv.Atoi(text)
	if err != nil {
		r.invalid(e, "write a number, or leave the key out for the system to choose", "is not a whole number")
		return nil
	}
	return &id
}
