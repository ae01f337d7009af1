package mustache

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/liftoff/liftoff/internal/format/initmeta"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// MaxBytes bounds a template and what it gives, since both are held in memory.
const MaxBytes = 16 << 20

// Render fills in a template from a context.
func Render(template string, context *yamlx.Node) ([]byte, error) {
	if len(template) > MaxBytes {
		return nil, fmt.Errorf("it is larger than %d MiB", MaxBytes>>20)
	}
	elements, err := parse(template)
	if err != nil {
		return nil, err
	}
	r := renderer{html: strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;", "'", "&#x27;")}
	if !r.fill(elements, []*yamlx.Node{context}) {
		return nil, fmt.Errorf("it repeats too often, or gives more than %d MiB", MaxBytes>>20)
	}
	return r.out.Bytes(), nil
}

type renderer struct {
	html *strings.Replacer
	out  bytes.Buffer
	// steps bounds nested lists that write nothing.
	steps int
}

func (r *renderer) fill(elements []element, scopes []*yamlx.Node) (fits bool) {
	for _, e := range elements {
		switch e.sigil {
		case 0:
			r.out.WriteString(e.text)
		case '{':
			r.out.WriteString(spell(lookUp(e.text, scopes)))
		case 'e':
			r.out.WriteString(r.html.Replace(spell(lookUp(e.text, scopes))))
		case '^':
			if len(rounds(lookUp(e.text, scopes))) == 0 && !r.fill(e.body, scopes) {
				return false
			}
		case '#':
			for _, scope := range rounds(lookUp(e.text, scopes)) {
				if !r.fill(e.body, append(scopes, scope)) {
					return false
				}
			}
		}
		if r.steps++; r.steps > MaxBytes || r.out.Len() > MaxBytes {
			return false
		}
	}
	return true
}

// lookUp gives nil for a name that has no value. The innermost scope that has its first word decides.
func lookUp(name string, scopes []*yamlx.Node) *yamlx.Node {
	if name == "." {
		return scopes[len(scopes)-1]
	}
	words := strings.Split(name, ".")
	for _, value := range slices.Backward(scopes) {
		if value.Get(words[0]) != nil {
			for _, word := range words {
				value = value.Get(word)
			}
			return value
		}
	}
	return nil
}

// rounds gives the scope of each time that a section is written: none for what Python takes as false.
func rounds(value *yamlx.Node) []*yamlx.Node {
	switch {
	case value == nil, value.Kind == yamlx.Mapping && len(value.Pairs) == 0:
		return nil
	case value.Kind == yamlx.Sequence:
		return value.Items
	case value.Kind == yamlx.Scalar && isFalse(value):
		return nil
	}
	return []*yamlx.Node{value}
}

func isFalse(scalar *yamlx.Node) bool {
	if !scalar.Plain {
		return scalar.Text == ""
	}
	number, err := strconv.ParseFloat(scalar.Text, 64)
	return err == nil && number == 0 || scalar.Type() == yamlx.Null || scalar.Type() == yamlx.Bool && !scalar.IsTrue()
}

func spell(value *yamlx.Node) string {
	switch {
	case value == nil:
		return ""
	case value.Kind != yamlx.Scalar:
		return string(initmeta.JSON(value, ""))
	case value.Type() == yamlx.Null:
		return ""
	case value.Type() != yamlx.Bool:
		return value.Text
	case value.IsTrue():
		return "True"
	}
	return "False"
}
