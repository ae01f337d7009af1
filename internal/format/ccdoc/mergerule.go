package ccdoc

import (
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// mergeRule is a merge_how: the options of each of cloud-init's mergers (dict,
// list, str) that it names. A value whose merger is not named stays as it was.
type mergeRule struct {
	options map[string][]string
}

func (r *mergeRule) has(merger string, anyOf ...string) bool {
	return slices.ContainsFunc(r.options[merger], func(option string) bool { return slices.Contains(anyOf, option) })
}

// add reports whether cloud-init has the merger. Its first mention counts.
func (r *mergeRule) add(name string, options []string) bool {
	name = strings.TrimPrefix(strings.TrimSpace(name), "m_")
	if _, named := r.options[name]; !named {
		r.options[name] = options
	}
	return name == "dict" || name == "list" || name == "str"
}

// addText reads the form list(append)+dict(recurse_list).
func (r *mergeRule) addText(text string) bool {
	for term := range strings.SplitSeq(strings.ReplaceAll(strings.ToLower(text), "-", "_"), "+") {
		if term = strings.TrimSpace(term); term == "" {
			continue
		}
		name, rest, _ := strings.Cut(term, "(")
		list, closed := strings.CutSuffix(rest, ")")
		options := strings.Split(list, ",")
		for i := range options {
			options[i] = strings.TrimSpace(options[i])
		}
		if !closed || !r.add(name, options) {
			return false
		}
	}
	return true
}

// addNode also reads the forms [{name: list, settings: [append]}] and [[list, append]].
func (r *mergeRule) addNode(node *yamlx.Node) bool {
	if node.Kind != yamlx.Sequence {
		return node.Type() == yamlx.Str && r.addText(node.Text)
	}
	for _, item := range node.Items {
		words := item.Items
		if name, settings := item.Get("name"), item.Get("settings"); name != nil && settings != nil {
			words = append([]*yamlx.Node{name, settings}, settings.Items...)
		}
		var texts []string
		for _, word := range words {
			texts = append(texts, word.Text)
		}
		if len(texts) == 0 || !r.add(texts[0], texts[1:]) {
			return false
		}
	}
	return true
}

// parseMergeRule gives nil where neither the body nor the header has a rule.
func parseMergeRule(root *yamlx.Node, header string) (*mergeRule, diag.Findings) {
	const hint = "write it like list(append)+dict(no_replace,recurse_list)+str()"
	parsed, valid, at := &mergeRule{options: map[string][]string{}}, true, root.At
	for _, key := range []string{"merge_how", "merge_type"} {
		if node := root.Get(key); !node.IsNull() {
			valid, at = parsed.addNode(node), node.At
			break
		}
	}
	if !valid || !parsed.addText(header) {
		return nil, diag.Findings{rule.InvalidMergeRule.At(at, hint, "cloud-init cannot read the merge rule, and ignores the part")}
	}
	if len(parsed.options) == 0 {
		return nil, nil
	}
	if _, named := parsed.options["dict"]; !named {
		return nil, diag.Findings{rule.InvalidMergeRule.At(at, hint, "the merge rule has no dict(), so cloud-init silently ignores the part")}
	}
	return parsed, nil
}

func (r *mergeRule) merge(earlier, later *yamlx.Node) *yamlx.Node {
	_, mergesLists := r.options["list"]
	_, mergesStrings := r.options["str"]
	switch {
	case earlier.Kind == yamlx.Mapping && later.Kind == yamlx.Mapping:
		return joinMappings(earlier, later, r.mergeKey)
	case earlier.Kind == yamlx.Sequence && mergesLists:
		return r.mergeLists(earlier, later)
	case earlier.Type() == yamlx.Str && mergesStrings && r.has("str", "append") && later.Type() == yamlx.Str:
		return yamlx.String(earlier.Text+later.Text, later.At)
	case earlier.Type() == yamlx.Str && mergesStrings:
		return later
	}
	return earlier
}

func (r *mergeRule) mergeKey(_ string, earlier, later *yamlx.Node) *yamlx.Node {
	switch {
	case later.Type() == yamlx.Null && r.has("dict", "allow_delete"):
		return nil
	case r.has("dict", "replace"):
		return later
	case later.Kind == yamlx.Mapping || r.recurses("dict", later):
		return r.merge(earlier, later)
	}
	return earlier
}

func (r *mergeRule) recurses(merger string, into *yamlx.Node) bool {
	switch into.Kind {
	case yamlx.Mapping:
		return r.has(merger, "recurse_dict")
	case yamlx.Sequence:
		return r.has(merger, "recurse_list", "recurse_array")
	default:
		return into.Type() == yamlx.Str && r.has(merger, "recurse_str")
	}
}

func (r *mergeRule) mergeLists(earlier, later *yamlx.Node) *yamlx.Node {
	added := later.Items
	if later.Kind != yamlx.Sequence {
		// cloud-init would add a string letter by letter, which nobody means.
		added = []*yamlx.Node{later}
	}
	switch {
	case r.has("list", "append"):
		return withItems(earlier, slices.Concat(earlier.Items, added))
	case r.has("list", "prepend"):
		return withItems(earlier, slices.Concat(added, earlier.Items))
	case r.has("list", "no_replace") && !r.has("list", "replace"):
		return earlier
	case later.Kind != yamlx.Sequence:
		return later
	}
	items := slices.Clone(earlier.Items)
	for i, item := range later.Items[:min(len(items), len(later.Items))] {
		if r.recurses("list", item) {
			item = r.merge(items[i], item)
		}
		items[i] = item
	}
	return withItems(earlier, items)
}
