package spec

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

const valuesHint = `write "NAME: VALUE" entries, or a list of ParameterKey and ParameterValue`

// ReadValues reads a file of values for a spec's refs: a YAML or JSON mapping, or any
// form in which CloudFormation's tools keep a stack's parameters. No finding quotes a value.
func ReadValues(name string, data []byte) (map[string]string, diag.Findings) {
	text := textfile.Clean(data)
	limits := yamlx.Limits{Bytes: yamlx.MaxBytes, Nodes: yamlx.MaxNodes, ExpandedBytes: yamlx.MaxExpandedBytes, Hint: "keep only the values that a spec refers to"}
	parse := limits.Parse
	if json.Valid(bytes.TrimSpace(text)) {
		parse = limits.ParseJSON
	}
	root, findings := parse(text, yamlx.InFile(name))
	r := valuesReader{values: map[string]string{}, findings: findings}
	switch root = parameters(root); {
	case root == nil:
	case root.Kind == yamlx.Mapping:
		for _, pair := range root.Pairs {
			r.add(pair.Key, pair.Value)
		}
	case root.Kind == yamlx.Sequence:
		for _, item := range root.Items {
			r.addParameter(item)
		}
	case root.Text == "": // A failed export must not pass for a file with nothing to say.
		r.fail(root, "check whatever wrote it, or write {} for no values", "the values file is empty")
	default:
		r.fail(root, valuesHint, "the values file is neither a mapping nor a list")
	}
	return r.values, r.findings
}

// parameters finds them in what describe-stacks prints, and in the files of CodePipeline, Git sync and --cli-input-json.
func parameters(root *yamlx.Node) *yamlx.Node {
	if stacks := root.Get("Stacks").List(); len(stacks) == 1 && stacks[0].Get("Parameters") != nil {
		root = stacks[0]
	}
	for _, key := range []string{"Parameters", "parameters"} {
		if inner := root.Get(key); inner != nil && inner.Kind != yamlx.Scalar {
			return inner
		}
	}
	return root
}

type valuesReader struct {
	values   map[string]string
	findings diag.Findings
}

func (r *valuesReader) fail(node *yamlx.Node, hint, format string, args ...any) {
	r.findings = append(r.findings, rule.InvalidValue.At(node.At, hint, format, args...))
}

// member allows for another letter case, in which SDKs save the same keys.
func member(mapping *yamlx.Node, key string) *yamlx.Node {
	for _, pair := range mapping.Pairs {
		if strings.EqualFold(pair.Key.Text, key) {
			return pair.Value
		}
	}
	return nil
}

func (r *valuesReader) addParameter(item *yamlx.Node) {
	key, value := member(item, "ParameterKey"), member(item, "ParameterValue")
	if resolved := member(item, "ResolvedValue"); resolved != nil { // What a Ref gives for an SSM parameter type.
		value = resolved
	}
	switch name, text, assigns := strings.Cut(item.Text, "="); {
	case assigns:
		r.add(yamlx.String(name, item.At), yamlx.String(text, item.At))
	case key == nil:
		r.fail(item, valuesHint, "this entry has no ParameterKey")
	case member(item, "UsePreviousValue").IsTrue():
	case value == nil:
		r.fail(item, valuesHint, "the entry for %q has no ParameterValue", key.Text)
	case value.Text != "****": // That is how CloudFormation shows a NoEcho parameter.
		r.add(key, value)
	}
}

func (r *valuesReader) add(key, value *yamlx.Node) {
	items := []*yamlx.Node{value}
	if value.Kind == yamlx.Sequence && value.Tag == "" {
		items = value.Items
	}
	var texts []string
	for _, item := range items {
		switch {
		case item.Kind != yamlx.Scalar || item.Tag != "" && item.Tag != yamlx.Str:
			r.fail(item, "give text, with quotes round any that starts with {, [ or !", "the value of %q is not text", key.Text)
		case item.Type() == yamlx.Null:
			r.fail(key, `give it a value, or "" for empty text`, "%q has no value", key.Text)
		}
		texts = append(texts, item.Text)
	}
	if _, repeated := r.values[key.Text]; repeated {
		r.fail(key, "remove one of them", "%q is given twice", key.Text)
	}
	r.values[key.Text] = strings.Join(texts, ",")
}
