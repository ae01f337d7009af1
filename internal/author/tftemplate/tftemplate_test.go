package tftemplate

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/ref"
)

func TestRenderings(t *testing.T) {
	for source, want := range map[string][]string{
		"a ${b} $c $$ % {}":                               {"a V $c $$ % {}"},
		"$${a} %%{b} $$${c}":                              {"${a} %{b} $${c}"},
		`${join("}", [for k in {a = 1} : "${k}\"}"])}!`:   {"V!"},
		"${f(\n# it's \" }\n/* } */ <<-E\n\"}\n E\n)}!":   {"V!"},
		"a:\n%{ for p in ps ~}\n  - ${p}\n%{ endfor ~}\n": {"a:\n  - V\n"},
		"a\n  %{~ if x ~}\nb\n%{~ endif }\n":              {"a\nb\n", "a\n\n"},
		"${lines ~}\nb=${c ~}\nd":                         {"V\nb=Vd"},
		"%{if x}a%{else}b%{endif}%{if x}c%{endif}":        {"ac", "b"},
		"%{if x}a%{if y}b%{else}c%{endif}%{endif}":        {"ab", "", "ac"},
		"\ufeffa\r\n%{ if x ~}\r\nb\r\n%{ endif ~}\r\n":   {"a\nb\n", "a\n"},
	} {
		template, findings := Parse("t.tftpl", []byte(source))
		if template == nil {
			t.Errorf("%q: %s", source, findings)
			continue
		}
		var got []string
		for _, r := range template.Renderings() {
			got = append(got, ref.Replace(string(r.Data), "V"))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q gives %q, want %q", source, got, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for source, want := range map[string]string{
		"a\n b ${c":                          "2:4: error: Terraform cannot render the file: this ${ has no end",
		"${A:-b}":                            "write $${",
		"${#A[@]}":                           "expansion of the shell's",
		"${A%.*}":                            "expansion of the shell's",
		"curl -w %{http_code}":               "write %%{",
		"%{ if a }":                          "%{ endif }",
		"%{ for a in b }%{ endif }":          "1:16",
		"%{if a}%{else}%{else}":              "this else matches no",
		strings.Repeat("%{if a}", 65):        "input-limit",
		strings.Repeat("a", MaxBytes) + "\n": "input-limit",
	} {
		if template, findings := Parse("t.tftpl", []byte(source)); template != nil || !strings.Contains(findings.String(), want) {
			t.Errorf("%.40q: want %q, got %s", source, want, findings)
		}
	}
	for _, source := range []string{"${a ? b:c}", "${a[*].id}", "${a%2}", "${!a}", "${provider::aws::arn_parse(a)}"} {
		if _, findings := Parse("t.tftpl", []byte(source)); len(findings) > 0 {
			t.Errorf("%q is Terraform's: %s", source, findings)
		}
	}
}

func TestTooManyBranches(t *testing.T) {
	if template, _ := Parse("t.tftpl", []byte(strings.Repeat("%{if a}b%{endif}", 1000))); template.Renderings() != nil {
		t.Error("it was rendered")
	}
}

func TestIs(t *testing.T) {
	for name, want := range map[string]bool{"a.sh.tftpl": true, "A.TPL": true, "a.tpl.sh": false, "tpl": false} {
		if Is(name, nil) != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
	if Is("a.tpl", []byte("## template: jinja\n")) {
		t.Error("cloud-init's template is taken for Terraform's")
	}
}

func TestLiteralTextIsLocatedWhereItIsWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		noise := rapid.SliceOf(rapid.SampledFrom([]string{"é ", "\n", "${a}", "$${b}", "${f(\n)}", "%{ if c ~}\nd\n%{~ endif }", "%{for e in f}${e~} %{endfor}"}))
		before := strings.Join(noise.Draw(t, "before"), "")
		template, _ := Parse("t", []byte(before+"@"+strings.Join(noise.Draw(t, "after"), "")))
		for _, r := range template.Renderings() {
			rendered, _, _ := strings.Cut(string(r.Data), "@")
			if at := endOf(rendered); r.Locate(at.Line, at.Column) != endOf(before) {
				t.Fatalf("got %v, want %v", r.Locate(at.Line, at.Column), endOf(before))
			}
		}
	})
}

func endOf(text string) diag.Position {
	lines := strings.Split(text, "\n")
	return diag.Position{File: "t", Line: len(lines), Column: len([]rune(lines[len(lines)-1])) + 1}
}

func FuzzParse(f *testing.F) {
	f.Add("a ${b(\"${c}\")} $${d}\n%{~ if e ~}\nf%{else}${<<E\nE\n}%{endif}", 2, 3)
	f.Fuzz(func(t *testing.T, source string, line, column int) {
		template, findings := Parse("t.tftpl", []byte(source))
		if (template == nil) != findings.HasErrors() {
			t.Fatalf("template %v with findings %s", template, findings)
		}
		if template == nil {
			return
		}
		for _, r := range template.Renderings() {
			if at := r.Locate(line, column); at.Line < 1 || at.Line > len(template.lineStarts) {
				t.Fatalf("%v is outside the file", at)
			}
		}
	})
}
