package ccdoc

import (
	"slices"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// Replaced reports what cloud-init silently loses when it is given configs as
// separate parts: without a merge rule, a later top-level key replaces an earlier
// one whole. Lost entries are an Error, and an overridden single value is a Note.
func Replaced(configs ...Config) diag.Findings {
	_, findings := MergeAsCloudInit(configs...)
	return findings
}

// MergeAsCloudInit is the config that cloud-init makes of separate parts, and what
// [Replaced] reports of them.
func MergeAsCloudInit(configs ...Config) (Config, diag.Findings) {
	var findings diag.Findings
	merged := Config{}.Tree()
	for _, config := range configs {
		if config.rule != nil {
			merged = config.rule.merge(merged, config.Tree())
			continue
		}
		merged = joinMappings(merged, config.Tree(), func(key string, earlier, later *yamlx.Node) *yamlx.Node {
			switch {
			case losesEntries(key, earlier, later):
				findings = append(findings, rule.ReplacedKey.At(later.At, "merge the parts into one, or give this one a merge_how",
					"cloud-init lets this %s silently replace the one at %s", key, earlier.At))
			case earlier.Kind == yamlx.Scalar && !earlier.Equal(later):
				findings = append(findings, rule.OverriddenValue.As(diag.Note).At(later.At, "set it in one place",
					"%s overrides a different value at %s", key, earlier.At))
			}
			return later
		})
	}
	return Config{root: merged}, findings
}

// losesEntries reports whether earlier has a key or an item that later lacks.
func losesEntries(path string, earlier, later *yamlx.Node) bool {
	if slices.Contains(wholeLists, path) {
		return false
	}
	index := later.Index()
	for _, pair := range earlier.Pairs {
		i, kept := index[pair.Key.Identity()]
		if !kept || losesEntries(yamlx.Join(path, pair.Key.Text), pair.Value, later.Pairs[i].Value) {
			return true
		}
	}
	kept := map[string]bool{}
	for _, item := range later.Items {
		kept[item.Identity()] = true
	}
	return slices.ContainsFunc(earlier.Items, func(item *yamlx.Node) bool { return !kept[item.Identity()] })
}
