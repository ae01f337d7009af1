package yamlx

import (
	"reflect"
	"slices"
	"strings"
)

// Field is a key that a struct accepts.
type Field struct {
	Key string
	// Index is for [reflect.Value.FieldByIndex].
	Index []int
}

// Fields lists a struct's keys: the json names of its fields and of the structs
// that it embeds. An outer field hides an embedded one of the same Go name, and
// a field tagged spec:"-" is not a key.
func Fields(structType reflect.Type) []Field {
	var fields []Field
	for _, field := range reflect.VisibleFields(structType) {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.IsExported() && key != "" && key != "-" && field.Tag.Get("spec") != "-" {
			fields = append(fields, Field{key, slices.Clone(field.Index)})
		}
	}
	return fields
}

// Join gives the path of a key under a parent, which is "" at the top.
func Join(parent, key string) string {
	if parent == "" {
		return key
	}
	return parent + "." + key
}
