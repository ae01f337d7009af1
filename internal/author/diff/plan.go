package diff

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"unicode/utf8"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// takePlan cuts the plan out of a boothook. One that cannot be read stays, as text.
func (p *part) takePlan() *yamlx.Node {
	carried, err := plan.FromBoothook(p.Body)
	if err != nil {
		return nil
	}
	shown := carried
	shown.Sources = nil // They only repeat the parts.
	encoded, err := json.Marshal(shown)
	if err != nil {
		return nil
	}
	markFilled(&carried, p.Body)
	generated, err := carried.Boothook()
	if err != nil {
		return nil
	}
	p.carriesPlan, p.generated = true, bytes.Equal(generated, p.Body)
	script, _, rest := plan.Cut(p.Body)
	p.Body = bytes.Join([][]byte{script, rest}, []byte("\n"))

	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	root := nextJSON(decoder)
	showFiles(root.Get("files"), shown.Files)
	return root
}

// showFiles has modes in octal and text as text, where JSON has decimals and base64.
func showFiles(list *yamlx.Node, files []plan.File) {
	for i, file := range files {
		if mode := list.Items[i].Get("mode"); mode != nil {
			*mode = *yamlx.String(fmt.Sprintf("%04o", *file.Mode), diag.Position{})
		}
		if content := list.Items[i].Get("content"); content != nil && utf8.Valid(file.Content) {
			*content = *yamlx.String(string(file.Content), diag.Position{})
		}
	}
}

// markFilled has each value that CloudFormation put into the boothook written as base64 again.
func markFilled(carried *plan.Plan, boothook []byte) {
	filled := map[string]bool{}
	for _, rest := range bytes.Split(boothook, []byte(`{"base64":"`))[1:] {
		encoded, _, _ := bytes.Cut(rest, []byte(`"`))
		filled[string(encoded)] = true
	}
	plan.WalkValues(carried, func(_ string, value *plan.Value) {
		if encoded := base64.StdEncoding.EncodeToString([]byte(value.Text)); filled[encoded] {
			*value = plan.Value{Mark: encoded}
		}
	})
}

// nextJSON keeps the order of keys. Its input comes from json.Marshal, and is sound.
func nextJSON(decoder *json.Decoder) *yamlx.Node {
	token, _ := decoder.Token()
	switch token := token.(type) {
	case string:
		return yamlx.String(token, diag.Position{})
	case json.Delim:
		node := &yamlx.Node{Kind: yamlx.Sequence}
		if token == '{' {
			node.Kind = yamlx.Mapping
		}
		for decoder.More() {
			if first := nextJSON(decoder); node.Kind == yamlx.Mapping {
				node.Pairs = append(node.Pairs, yamlx.Pair{Key: first, Value: nextJSON(decoder)})
			} else {
				node.Items = append(node.Items, first)
			}
		}
		_, _ = decoder.Token()
		return node
	default:
		text, _ := json.Marshal(token)
		return yamlx.Plain(string(text))
	}
}
