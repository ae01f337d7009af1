// Package specschema derives the spec's JSON Schema from its Go types. Only tests
// import it, so it adds nothing to the binary.
package specschema

import (
	"encoding"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// Generate describes what [yamlx.Decode] takes for the type. Each key's description
// comes from the table of keys, and what its type cannot say from there and from the rules.
// It also returns the paths of the keys that the table lacks, and of the rules that fit no key.
func Generate(spec reflect.Type) (root *jsonschema.Schema, mismatched []string) {
	g := generator{rules: rules()}
	root = g.schema("", spec)
	root.Schema, root.Title = "http://json-schema.org/draft-07/schema#", "liftoff spec"
	root.Definitions, root.If, root.Else = definitions(), has("extends"), whole()
	return root, append(g.undescribed, slices.Sorted(maps.Keys(g.rules))...)
}

type generator struct {
	// rules has those that are not yet used.
	rules       map[string]*jsonschema.Schema
	undescribed []string
}

// scalar is any text, since values are taken as written.
func scalar() *jsonschema.Schema {
	return &jsonschema.Schema{Types: []string{"string", "number", "boolean"}}
}

// closed is a mapping that takes no other keys.
func closed(properties map[string]*jsonschema.Schema, required ...string) *jsonschema.Schema {
	return &jsonschema.Schema{Type: "object", Properties: properties, Required: required, AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}}}
}

func (g *generator) schema(path string, t reflect.Type) *jsonschema.Schema {
	s := g.shape(path, t)
	if rule := g.rules[path]; rule != nil {
		s.AllOf = append(s.AllOf, rule)
		delete(g.rules, path)
	}
	return s
}

func (g *generator) shape(path string, t reflect.Type) *jsonschema.Schema {
	pointer := reflect.PointerTo(t)
	takesText := pointer.Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[*yamlx.Node]():
		return &jsonschema.Schema{Type: "object"}
	case kind == reflect.Pointer:
		return g.shape(path, t.Elem())
	case pointer.Implements(reflect.TypeFor[yamlx.Referrer]()) && len(yamlx.Fields(t)) > 0:
		object := g.object(path, t)
		object.MinProperties = new(1)
		return anyOf(defined("value"), object)
	case pointer.Implements(reflect.TypeFor[yamlx.Referrer]()):
		return all(defined("value")) // In draft 7 nothing counts beside a $ref.
	case kind == reflect.Struct && takesText:
		return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{scalar(), g.object(path, t)}}
	case kind == reflect.Struct:
		return g.object(path, t)
	case kind == reflect.String || takesText:
		return scalar()
	case kind == reflect.Map:
		return &jsonschema.Schema{Type: "object", AdditionalProperties: g.schema(path+"[]", t.Elem())}
	case kind == reflect.Slice:
		return &jsonschema.Schema{Type: "array", Items: g.schema(path+"[]", t.Elem())}
	case kind == reflect.Bool:
		return &jsonschema.Schema{Type: "boolean"}
	}
	return &jsonschema.Schema{Type: "integer"}
}

func (g *generator) object(parent string, t reflect.Type) *jsonschema.Schema {
	object := closed(map[string]*jsonschema.Schema{})
	for _, field := range yamlx.Fields(t) {
		path := yamlx.Join(parent, field.Key)
		about, described := keys[strings.ReplaceAll(path, "[]", "")]
		if !described {
			g.undescribed = append(g.undescribed, path)
		}
		property := g.schema(path, t.FieldByIndex(field.Index).Type)
		property.Description, property.Pattern = about.text, about.pattern
		if about.pattern != "" {
			property.Type, property.Types = "string", nil
		}
		for _, choice := range about.choices {
			property.Enum = append(property.Enum, choice)
		}
		if about.required {
			object.Required = append(object.Required, field.Key)
		}
		object.Properties[field.Key] = property
	}
	return object
}
