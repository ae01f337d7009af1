package provider

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/spec"
	"github.com/liftoff/liftoff/internal/base/printable"
	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// configOf reads the function's arguments as the block that says the same.
// canCheck is false if too little is known to say anything of the spec.
func configOf(given, options tftypes.Value) (c config, canCheck bool, err error) {
	if !options.IsKnown() {
		return c, false, nil
	}
	entries, isMapping := entriesOf(options)
	if !isMapping {
		return c, false, errors.New("the options must be an object, such as { folder = path.module }")
	}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if err := c.setOption(name, entries[name]); err != nil {
			return c, false, err
		}
	}
	trees, canCheck, err := c.setValues(entries["values"])
	if err != nil || !canCheck || !given.IsFullyKnown() {
		return c, false, err
	}
	return c, true, c.setSpec(given, trees)
}

func (c *config) textFields() map[string]*types.String {
	return map[string]*types.String{
		"folder": &c.Folder, "base_dir": &c.BaseDir, "target": &c.Target, "stack": &c.Stack, "resource": &c.Resource,
		"timeout": &c.Timeout, "agent_url": &c.AgentURL, "agent_sha256": &c.AgentSHA256, "assets_url": &c.AssetsURL,
	}
}

func (c *config) flagFields() map[string]*types.Bool {
	return map[string]*types.Bool{"custom_image": &c.CustomImage, "standalone": &c.Standalone, "redact": &c.Redact}
}

func optionNames() []string {
	var c config
	names := slices.AppendSeq([]string{"allow", "values"}, maps.Keys(c.textFields()))
	return slices.Sorted(slices.Values(slices.AppendSeq(names, maps.Keys(c.flagFields()))))
}

func (c *config) setOption(name string, value tftypes.Value) error {
	text, flag := c.textFields()[name], c.flagFields()[name]
	switch known := value.IsFullyKnown(); {
	case !slices.Contains(optionNames(), name):
		return fmt.Errorf("there is no option %q: %s", name, wording.Hint(name, optionNames()))
	case name == "values":
	case text != nil && !known:
		*text = types.StringUnknown()
	case flag != nil && !known:
		*flag = types.BoolUnknown()
	case !known:
		c.Allow = types.ListUnknown(types.StringType)
	default:
		tree, err := treeOf(value, name, 0)
		if err != nil {
			return err
		}
		return c.setKnownOption(name, tree)
	}
	return nil
}

// setKnownOption converts as Terraform would, since a map(string) holds true as "true".
func (c *config) setKnownOption(name string, tree *yamlx.Node) error {
	if text := c.textFields()[name]; text != nil {
		if tree.Kind != yamlx.Scalar {
			return fmt.Errorf("the option %s must be a string", name)
		}
		*text = types.StringValue(tree.Text)
		return nil
	}
	if flag := c.flagFields()[name]; flag != nil {
		if tree.Text != "true" && tree.Text != "false" {
			return fmt.Errorf("the option %s must be true or false", name)
		}
		*flag = types.BoolValue(tree.Text == "true")
		return nil
	}
	if tree.Kind != yamlx.Sequence || slices.ContainsFunc(tree.Items, func(id *yamlx.Node) bool { return id.Kind != yamlx.Scalar }) {
		return errors.New("the option allow must be a list of rule ids")
	}
	var ids []attr.Value
	for _, id := range tree.Items {
		ids = append(ids, types.StringValue(id.Text))
	}
	c.Allow = types.ListValueMust(types.StringType, ids)
	return nil
}

// setValues takes the scalars as text, and gives the values that are not strings as trees.
func (c *config) setValues(option tftypes.Value) (trees map[string]*yamlx.Node, canCheck bool, err error) {
	if option.Type() == nil {
		return nil, true, nil
	} else if !option.IsKnown() {
		return nil, false, nil
	}
	entries, isMapping := entriesOf(option)
	if !isMapping {
		return nil, false, errors.New("the option values must be an object or a map")
	}
	texts, trees := map[string]attr.Value{}, map[string]*yamlx.Node{}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		isString := entries[name].Type().Is(tftypes.String)
		if !entries[name].IsFullyKnown() {
			if !isString {
				return nil, false, nil // It may be any piece of the spec.
			}
			texts[name] = types.StringUnknown()
			continue
		}
		tree, err := treeOf(entries[name], "values."+name, 0)
		if err != nil {
			return nil, false, err
		}
		if tree.Kind == yamlx.Scalar {
			texts[name] = types.StringValue(tree.Text)
		}
		if !isString {
			trees[name] = tree
		}
	}
	c.Values = types.MapValueMust(types.StringType, texts)
	return trees, true, nil
}

// setSpec leaves c.Spec as the text, which an object does not have.
func (c *config) setSpec(given tftypes.Value, trees map[string]*yamlx.Node) error {
	root, err := treeOf(given, "spec", 0)
	if err != nil {
		return err
	}
	name, text := c.inlineSpecName(), root.Text
	c.Spec = types.StringValue(text)
	var parsed diag.Findings
	switch {
	case root.Kind == yamlx.Mapping:
	case root.Kind == yamlx.Sequence || root.Plain:
		return errors.New("the spec must be an object, or a spec's text")
	case strings.TrimSpace(text) == "":
		return errors.New("the spec is empty: check for an unset variable")
	case !isSpecText(text):
		return errors.New("this is not the text of a spec: give file(PATH), with the option folder for the files that it names")
	case len(trees) == 0:
		return nil
	default:
		if root, parsed = yamlx.Parse(textfile.Clean([]byte(text)), yamlx.InFile(name)); root == nil || parsed.HasErrors() {
			return nil // The build reports it.
		}
	}
	root, used := fill(root, trees)
	maps.DeleteFunc(trees, func(name string, tree *yamlx.Node) bool { return !used[name] && tree.Kind == yamlx.Scalar })
	for _, name := range slices.Sorted(maps.Keys(trees)) {
		if !used[name] {
			return fmt.Errorf("no {ref: %s} of the spec takes the value of that name: a list or a map fills neither a sub nor a spec that this one extends", printable.Line(name))
		}
	}
	c.loaded, c.placed = spec.LoadTree(name, root, []byte(text)), trees
	c.loaded.Findings = append(parsed, c.loaded.Findings...)
	return nil
}
