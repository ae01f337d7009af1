package compose

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/liftoff/liftoff/internal/plan"
	"github.com/liftoff/liftoff/internal/suggest"
	"github.com/liftoff/liftoff/internal/yamlx"
)

// fillRefs gives every {ref: NAME} of the spec its value.
func (b *builder) fillRefs() {
	var refs []string
	walkValues("", reflect.ValueOf(&b.spec).Elem(), func(path string, value *plan.Value) {
		if value.Ref == "" {
			return
		}
		refs = append(refs, value.Ref)
		switch text, given := b.options.Set[value.Ref]; {
		case !given:
			b.fail(ruleUnfilledRef, b.positions.At(path), fmt.Sprintf("pass --set %s=VALUE", value.Ref), "nothing fills the reference %q", value.Ref)
		case !utf8.ValidString(text):
			b.fail(ruleUnfilledRef, b.positions.At(path), "encode binary values, for example as base64", "the value of %q is not UTF-8", value.Ref)
		case text == "" && strings.HasPrefix(path, "signal."):
			// An unset shell variable must not quietly turn the signal off.
			b.fail(ruleUnfilledRef, b.positions.At(path), "check the value given to --set", "the value of %q is empty", value.Ref)
		default:
			*value = plan.Value{Text: text}
		}
	})
	for _, name := range slices.Sorted(maps.Keys(b.options.Set)) {
		if slices.Contains(refs, name) {
			continue
		}
		hint := "remove it: --set fills only a spec's {ref: NAME}, never ${…} in a script"
		if meant := suggest.Closest(name, refs); meant != "" {
			hint = fmt.Sprintf("did you mean %q?", meant)
		}
		b.fail(ruleUnusedSet, b.home, hint, "nothing refers to %q, given with --set", name)
	}
}

// walkValues visits each plan.Value below v in a fixed order, wherever a type keeps one.
func walkValues(path string, v reflect.Value, visit func(path string, value *plan.Value)) {
	if value, found := reflect.TypeAssert[*plan.Value](v.Addr()); found {
		visit(path, value)
		return
	}
	switch v.Kind() {
	case reflect.Pointer:
		if !v.IsNil() {
			walkValues(path, v.Elem(), visit)
		}
	case reflect.Struct:
		for _, field := range yamlx.Fields(v.Type()) {
			walkValues(yamlx.Join(path, field.Key), v.FieldByIndex(field.Index), visit)
		}
	case reflect.Slice:
		for i := range v.Len() {
			walkValues(fmt.Sprintf("%s[%d]", path, i), v.Index(i), visit)
		}
	case reflect.Map:
		keys := v.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
		for _, key := range keys {
			element := reflect.New(v.Type().Elem()).Elem()
			element.Set(v.MapIndex(key))
			walkValues(yamlx.Join(path, key.String()), element, visit)
			v.SetMapIndex(key, element)
		}
	default:
	}
}
