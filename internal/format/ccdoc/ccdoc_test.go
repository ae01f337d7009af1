package ccdoc_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/ccdoc"
)

func parse(file, text string) (ccdoc.Config, diag.Findings) {
	return ccdoc.Parse(ccdoc.Source{Text: []byte(text), Locate: func(line, column int) diag.Position {
		return diag.Position{File: file, Line: line, Column: column}
	}})
}

func mustParse(tb rapid.TB, file, text string) ccdoc.Config {
	tb.Helper()
	config, findings := parse(file, text)
	if len(findings) > 0 {
		tb.Fatal(findings)
	}
	return config
}

func written(tb rapid.TB, config ccdoc.Config) string {
	tb.Helper()
	text, err := config.Bytes()
	if err != nil {
		tb.Fatal(err)
	}
	return string(text)
}

func TestMerge(t *testing.T) {
	for _, c := range []struct{ a, b, want, finding string }{
		{"runcmd: [a]", "runcmd: [a, b]", "runcmd: [a, a, b]", ""},
		{"apt: {x: {p: 1}}", "apt: {x: {q: 2}}", "apt: {x: {p: 1, q: 2}}", ""},
		{"x: yes", "x: true", "x: true", ""},
		{"runcmd: [a]", "runcmd:", "runcmd: [a]", ""},
		{"x: {y: 1}", "\nx: {y: 2}", "x: {y: 2}", "b:2:8: warning: x.y overrides a different value at a:1:8"},
		{"x: [1]", "x: 2", "x: 2", "b:1:4: error: x is a single value here and a list at a:1:4"},
		{"power_state: {condition: [test, a]}", "power_state: {condition: [test, b]}", "power_state: {condition: [test, b]}", "overrides"},
		{"a: &l [1]\nb: *l", "a: [2]", "a: [1, 2]\nb: [1]", ""},
		{
			"users: [default, {name: u, groups: 'a, b'}]", "users: [{name: u, groups: [c], shell: sh}, default, v]",
			`users: [default, {name: u, groups: ["a", "b", c], shell: sh}, v]`, "",
		},
		{
			"write_files: [{path: /a, encoding: b64, content: eA==, owner: u}]", "write_files: [{path: /a, content: y}]",
			"write_files: [{path: /a, owner: u, content: y}]", "write_files[/a].content overrides",
		},
		{
			"write_files: [{path: /a, content: x}]", "write_files: [{path: /a, content: y, append: true}]",
			"write_files: [{path: /a, content: x}, {path: /a, content: y, append: true}]", "",
		},
		{"runcmd: [a]", "merge_how: dict(replace)\nruncmd: [b]", "runcmd: [b]", ""},
	} {
		merged, findings := ccdoc.Merge(mustParse(t, "a", c.a), mustParse(t, "b", c.b))
		if got, want := written(t, merged), written(t, mustParse(t, "want", c.want)); got != want {
			t.Errorf("%s + %s:\n%swant\n%s", c.a, c.b, got, want)
		}
		if (len(findings) == 0) != (c.finding == "") || !strings.Contains(findings.String(), c.finding) {
			t.Errorf("%s + %s: findings %q, want %q", c.a, c.b, findings, c.finding)
		}
	}
}

func TestReplaced(t *testing.T) {
	for later, want := range map[string]diag.Severity{
		"runcmd: [b]": diag.Error, "apt: {y: 1}": diag.Error, "hostname: b": diag.Note,
		"runcmd: [b, a]": "", "packages: [b]": "", "merge_how: list(append)+dict(recurse_list)\nruncmd: [b]": "",
	} {
		var got diag.Severity
		for _, finding := range ccdoc.Replaced(mustParse(t, "a", "{runcmd: [a], apt: {x: 1}, hostname: a}"), mustParse(t, "b", later)) {
			got += finding.Severity
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", later, got, want)
		}
	}
}

func TestParseRefusesWhatCloudInitWouldDrop(t *testing.T) {
	for _, text := range []string{"- a", "a: !Ref b", "a: !!int b", "merge_how: list(append)", "merge_how: dict(", "merge_how: dict()+set()"} {
		if config, findings := parse("a", text); !findings.HasErrors() || len(config.Keys()) > 0 {
			t.Errorf("%s: accepted", text)
		}
	}
}

func TestMergeKeepsEveryCommandInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var configs []ccdoc.Config
		var all []string
		for _, commands := range rapid.SliceOfN(rapid.SliceOf(rapid.StringMatching(`[a-c]{1,2}`)), 1, 5).Draw(t, "parts") {
			configs = append(configs, mustParse(t, "part", "runcmd: ["+strings.Join(commands, ",")+"]"))
			all = append(all, commands...)
		}
		merged, _ := ccdoc.Merge(configs...)
		if got := written(t, merged); got != written(t, mustParse(t, "all", "runcmd: ["+strings.Join(all, ",")+"]")) {
			t.Fatalf("got %s", got)
		}
	})
}

func FuzzMerge(f *testing.F) {
	f.Add("users: [a, {name: b}]\nwrite_files: [{path: a}]", "users: [{name: a}]\nwrite_files: [{path: a, content: !!binary aGk=}]")
	f.Add("a: [1, {b: c}]", "merge_how: [{name: list, settings: [recurse_dict]}, [dict, recurse_list]]\na: [2, {d: e}]")
	f.Fuzz(func(t *testing.T, a, b string) {
		first, _ := parse("a", a)
		second, _ := parse("b", b)
		ccdoc.Replaced(first, second)
		merged, _ := ccdoc.Merge(first, second)
		if _, findings := parse("merged", written(t, merged)); findings.HasErrors() {
			t.Fatalf("%s\n%s", written(t, merged), findings)
		}
	})
}

func ExampleMerge() {
	base, _ := ccdoc.Parse(ccdoc.Source{Text: []byte("packages: [git]\nssh_pwauth: no")})
	web, _ := ccdoc.Parse(ccdoc.Source{Text: []byte("packages: [nginx]\nfinal_message: café")})
	merged, _ := ccdoc.Merge(base, web)
	text, _ := merged.Bytes()
	fmt.Printf("%s", text)
	// Output:
	// #cloud-config
	// packages:
	//   - git
	//   - nginx
	// ssh_pwauth: no
	// final_message: "caf\u00E9"
}
