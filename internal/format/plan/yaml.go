package plan

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/cfnexpr"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// UnmarshalText takes a spec's scalar as written.
func (v *Value) UnmarshalText(text []byte) error {
	*v = Value{Text: string(text)}
	return nil
}

// SetReference takes a spec's {ref: NAME}, {sub: TEXT} or function.
func (v *Value) SetReference(path string, node *yamlx.Node) diag.Findings {
	e, findings := cfnexpr.Parse(path, node)
	*v = ValueOf(e)
	return findings
}

// WalkValues visits each Value in what root points to, in a fixed order, with the
// path by which a spec names it. Lists and maps are copied on the way, so a change
// reaches no other copy of root.
func WalkValues(root any, visit func(path string, value *Value)) {
	walkValues("", reflect.ValueOf(root).Elem(), visit)
}

func walkValues(path string, v reflect.Value, visit func(path string, value *Value)) {
	if value, found := reflect.TypeAssert[*Value](v.Addr()); found {
		visit(path, value)
		return
	}
	switch v.Kind() {
	case reflect.Pointer:
		if !v.IsNil() {
			walkValues(path, v.Elem(), visit)
		}
	case reflect.Struct:
		if embedded, found := v.Type().FieldByName("Value"); found && embedded.Anonymous {
			walkValues(path, v.FieldByIndex(embedded.Index), visit)
		}
		for _, field := range yamlx.Fields(v.Type()) {
			walkValues(yamlx.Join(path, field.Key), v.FieldByIndex(field.Index), visit)
		}
	case reflect.Slice:
		if v.Type().Elem().Kind() == reflect.Uint8 {
			return
		}
		if v.Len() > 0 {
			v.Set(reflect.AppendSlice(reflect.Zero(v.Type()), v))
		}
		for i := range v.Len() {
			walkValues(fmt.Sprintf("%s[%d]", path, i), v.Index(i), visit)
		}
	case reflect.Map:
		shared, keys := reflect.ValueOf(v.Interface()), v.MapKeys()
		if len(keys) > 0 {
			v.Set(reflect.MakeMap(v.Type()))
		}
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
		for _, key := range keys {
			element := reflect.New(v.Type().Elem()).Elem()
			element.Set(shared.MapIndex(key))
			walkValues(yamlx.Join(path, key.String()), element, visit)
			v.SetMapIndex(key, element)
		}
	default:
	}
}
