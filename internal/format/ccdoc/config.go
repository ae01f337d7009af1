// Package ccdoc parses and merges #cloud-config. Every value keeps the
// meaning that PyYAML (YAML 1.1) gives it, and the position at which it was written.
//
// The public package cloudconfig shows only what a library's users need of it.
package ccdoc

import (
	"fmt"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// Config is one cloud-config. It never changes, and its zero value is empty.
type Config struct {
	root *yamlx.Node
	// rule is how the author asked for it to join what came before, if they did.
	rule *mergeRule
}

// Source is the text of a cloud-config part.
type Source struct {
	// Text is UTF-8, with or without the #cloud-config line.
	Text []byte
	// MergeType is the part's Merge-Type header, if it has one.
	MergeType string
	// Locate turns a place in Text into the place where its author wrote it.
	// If it is nil, positions count from the start of Text and have no file.
	Locate func(line, column int) diag.Position
}

// Parse reads a cloud-config. If the text cannot be used, the Config is empty
// and the findings say why. It does not check keys against cloud-init's modules.
func Parse(source Source) (Config, diag.Findings) {
	if source.Locate == nil {
		source.Locate = yamlx.InFile("")
	}
	root, findings := yamlx.Parse(source.Text, source.Locate)
	switch {
	case root == nil:
		return Config{}, findings
	case root.Type() == yamlx.Null:
		return Config{}, diag.Findings{rule.EmptyPart.At(root.At, "remove it", "the cloud-config sets nothing")}
	case root.Type() != yamlx.Map:
		return Config{}, diag.Findings{rule.InvalidYAML.At(root.At, `write "key: value" entries, with a space after the colon`,
			"cloud-config must be a mapping, not %s", root.Describe())}
	}
	if node := firstUnloadable(root); node != nil {
		return Config{}, diag.Findings{rule.InvalidYAML.At(node.At, "put quotes round text that starts with !",
			"cloud-init cannot read a value with this tag")}
	}
	findings = append(findings, yamlx.StrictFindings(source.Text, root, source.Locate)...)
	rule, refusal := parseMergeRule(root, source.MergeType)
	if len(refusal) > 0 {
		return Config{}, append(findings, refusal...)
	}
	return Config{root: root.Without("merge_how", "merge_type"), rule: rule}, findings
}

func firstUnloadable(node *yamlx.Node) *yamlx.Node {
	if !node.Loadable() {
		return node
	}
	for _, item := range node.Items {
		if found := firstUnloadable(item); found != nil {
			return found
		}
	}
	for _, pair := range node.Pairs {
		if !pair.Key.Loadable() {
			return pair.Key
		}
		if found := firstUnloadable(pair.Value); found != nil {
			return found
		}
	}
	return nil
}

// Keys lists the top-level keys in order.
func (c Config) Keys() []string {
	var keys []string
	for _, pair := range c.Tree().Pairs {
		keys = append(keys, pair.Key.Text)
	}
	return keys
}

// Bytes gives the config as ASCII, starting with #cloud-config. Comments,
// anchors and the merge rule are left out.
func (c Config) Bytes() ([]byte, error) {
	text, err := yamlx.Write(c.Tree())
	if err != nil {
		return nil, fmt.Errorf("writing cloud-config: %w", err)
	}
	return append([]byte("#cloud-config\n"), text...), nil
}

// Tree is the config as a mapping, which the caller must not change.
func (c Config) Tree() *yamlx.Node {
	if c.root == nil {
		return &yamlx.Node{Kind: yamlx.Mapping}
	}
	return c.root
}
