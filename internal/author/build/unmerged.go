package build

import (
	"regexp"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/ccdoc"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/mime"
)

// checkUnmerged keeps a config that only the instance can merge (a template, or
// one for a launch index) from silently replacing keys that come before it.
func (b *builder) checkUnmerged(mergedKeys []string) {
	setFor := map[string][]string{"": mergedKeys} // by launch index
	for _, p := range b.pieces {
		if p.RenderedType() != mime.TypeCloudConfig {
			continue
		}
		keys, ruleLine := topLevelKeys(string(p.Body))
		hasRule := p.MergeType != "" || slices.Contains(keys, "merge_how") || slices.Contains(keys, "merge_type")
		_, findings := ccdoc.Parse(ccdoc.Source{Text: []byte("a: b\n" + ruleLine), MergeType: p.MergeType, Locate: func(int, int) diag.Position { return p.at }})
		b.report(slices.DeleteFunc(findings, func(f diag.Finding) bool { return f.Rule != rule.InvalidMergeRule.ID })...)
		for _, key := range keys {
			if !hasRule && key != "launch-index" && (slices.Contains(setFor[""], key) || slices.Contains(setFor[p.LaunchIndex], key)) {
				b.report(rule.ReplacedKey.At(p.at,
					`add merge_how: "list(append)+dict(no_replace,recurse_list)+str()" to it`,
					"this part is merged on the instance, where its %s would silently replace that of the other parts", key))
			}
		}
		setFor[p.LaunchIndex] = append(setFor[p.LaunchIndex], keys...)
	}
}

// topLevelKeys goes by the look of each line, since a template is not yet YAML.
// ruleLine is the line that gives a merge rule, unless the template computes it.
func topLevelKeys(text string) (keys []string, ruleLine string) {
	text = regexp.MustCompile(`(?s)\{%.*?%\}|\{#.*?#\}`).ReplaceAllString(text, "")
	top := len(text)
	for _, entry := range regexp.MustCompile(`(?m)^( *)["']?(\w[\w-]*)["']? *:.*`).FindAllStringSubmatch(text, -1) {
		indent, key := len(entry[1]), entry[2]
		if top = min(top, indent); indent > top {
			continue
		}
		if keys = append(keys, key); (key == "merge_how" || key == "merge_type") && !strings.Contains(entry[0], "{{") {
			ruleLine = entry[0][indent:]
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys), ruleLine
}

// checkOvertaken warns of the parts that a cloud-config came after, and now comes
// before: what they hold is known only on the instance.
func (b *builder) checkOvertaken(earlier []piece) {
	for i, p := range earlier {
		if !p.overtaken && (userdata.IsInclude(p.Part) || p.Type == mime.TypeJSONPatch) {
			earlier[i].overtaken = true
			b.report(rule.RunOrder.At(p.at, "if it sets the same keys, give it a merge_how or copy its content in; otherwise list it last",
				"this came before a cloud-config and is now applied after it, so its keys replace that config's"))
		}
	}
}
