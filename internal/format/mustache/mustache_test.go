package mustache

import (
	"encoding/json"
	"strings"
	"testing"

	library "github.com/cbroglie/mustache"
	"pgregory.net/rapid"

	"github.com/liftoff/liftoff/internal/format/initmeta"
)

const values = `{"a": "<", "b": {"c": "d", "a": "inner"}, "l": ["x", "y"], "m": [{"a": "1"}, {"c": "2"}], "e": [], "no": false, "yes": true, "zero": 0}`

func render(template string) (string, error) {
	context, _ := initmeta.ParseJSON("", []byte(values))
	text, err := Render(template, context)
	return string(text), err
}

func TestRender(t *testing.T) {
	for template, want := range map[string]string{
		"{{a}} {{{a}}} {{& a }} {{b.c}}{{b.x}}{{l.a}}":    "&lt; < < d",
		"{{yes}} {{no}} {{#zero}}?{{/zero}}{{^e}}!{{/e}}": "True False !",
		"{{#m}}{{{a}}}{{c}},{{/m}}":                       "1,<2,",
		"a\r\n  {{#l}}\r\n{{.}}\r\n{{/l}}":                "a\r\nx\r\ny\r\n",
		" {{! two\nlines }}\n{{> /etc/passwd}}b":          "b",
		"{{=<% %>=}}\n{{a}} <%b.c%> <%={{ }}=%>{{b.c}}":   "{{a}} d d",
		"\n{{#l}}\n":                 "line 2 is not Mustache: a section is never ended",
		"{{#l}}{{/m}}":               "line 1 is not Mustache: it ends a section that is not open",
		"\n\n{{secret":               "line 3 is not Mustache: a tag is never closed",
		"{{=|=}}":                    "line 1 is not Mustache: a change of delimiters needs two of them",
		strings.Repeat("{{#l}}", 65): "line 1 is not Mustache: sections nest more than 64 deep",
		strings.Repeat("{{#l}}", 40) + strings.Repeat("x", 1<<16) + strings.Repeat("{{/l}}", 40): "it repeats too often, or gives more than 16 MiB",
	} {
		got, err := render(template)
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%.60q gave %.60q, want %q", template, got, want)
		}
	}
}

func templates(depth int) *rapid.Generator[string] {
	pieces := rapid.SampledFrom([]string{"x ", "\n ", "\n", "\r\n", "}}", "{{a}}", "{{{a}}}", "{{&c}}", "{{ b.c }}", "{{absent}}", "{{! note }}"})
	if depth > 0 {
		pieces = rapid.OneOf(pieces, rapid.Custom(func(t *rapid.T) string {
			name := rapid.SampledFrom([]string{"a", "b", "l", "m", "e", "no", "yes", "absent"}).Draw(t, "name")
			return "{{" + rapid.SampledFrom([]string{"#", "^"}).Draw(t, "sigil") + name + "}}" + templates(depth-1).Draw(t, "body") + "{{/" + name + "}}"
		}))
	}
	return rapid.Map(rapid.SliceOfN(pieces, 0, 6), func(all []string) string { return strings.Join(all, "") })
}

func TestAgreesWithALibrary(t *testing.T) {
	var context any
	if err := json.Unmarshal([]byte(values), &context); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		template := templates(2).Draw(t, "template")
		want, err := library.Render(template, context)
		if got, ourErr := render(template); got != want || err != nil || ourErr != nil {
			t.Fatalf("got %q and %v, and the library %q and %v", got, ourErr, want, err)
		}
	})
}

func FuzzRender(f *testing.F) {
	for _, seed := range []string{"plain", "{{a}} {{{b.c}}}", "{{#l}}{{.}}{{/l}}{{^e}}x{{/e}}", "{{> /etc/passwd}}", "{{=| |=}}|a|", "{{#a}}", "{{}}", "{{=}}", "{{&}}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, template string) {
		if text, _ := render(template); !strings.Contains(template, "{{") && text != template {
			t.Errorf("text with no tag became %q", text)
		}
	})
}
