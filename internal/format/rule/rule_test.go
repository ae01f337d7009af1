package rule

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const repo = "../../.."

var update = flag.Bool("update", false, "write the rule reference")

func TestRuleReferenceIsCurrent(t *testing.T) {
	const page, mark = repo + "/docs/reference/rules.md", "<!-- Generated from here on: go test ./internal/format/rule -update -->\n"
	current, err := os.ReadFile(page)
	introduction, _, marked := strings.Cut(string(current), mark)
	if err != nil || !marked {
		t.Fatalf("%s lacks its mark: %v", page, err)
	}
	var want strings.Builder
	want.WriteString(introduction + mark)
	for _, group := range Groups() {
		fmt.Fprintf(&want, "\n## %s\n\n| Rule | Severity | What goes wrong |\n|---|---|---|\n", group.Title)
		for _, r := range group.Rules {
			fmt.Fprintf(&want, "| `%s` | %s | %s |\n", r.ID, r.Severity, strings.ReplaceAll(r.Doc, "|", `\|`))
		}
	}
	if *update {
		err = os.WriteFile(page, []byte(want.String()), 0o644)
	} else if want.String() != string(current) {
		t.Error("docs/reference/rules.md is out of date: run go test ./internal/format/rule -update")
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestEachRuleIsListedOnceAndExplained(t *testing.T) {
	ids := IDs()
	if slices.Sort(ids); len(slices.Compact(ids)) != len(All()) {
		t.Error("two rules have one id")
	}
	for _, r := range Desk() {
		if r.Doc == "" {
			t.Errorf("%s has no sentence for the reference", r.ID)
		}
	}
	for page, group := range map[string]*Group{"reference/verdict.md": instance, "guides/cloudformation.md": wiring, "guides/rehearse.md": rehearsal} {
		text, _ := os.ReadFile(repo + "/docs/" + page)
		for _, r := range group.Rules {
			if !strings.Contains(string(text), "`"+r.ID+"`") {
				t.Errorf("%s does not explain %s", page, r.ID)
			}
		}
	}
}

// Only a public package spells an id out again, since its constants are released.
func TestNoIDIsDefinedElsewhere(t *testing.T) {
	definition, public := regexp.MustCompile(`\b(?:[rR]ule[A-Z]\w* +=|Rule:) "([a-z0-9-]+)"`), 0
	err := fs.WalkDir(os.DirFS(repo), ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		source, err := os.ReadFile(repo + "/" + name)
		for _, match := range definition.FindAllStringSubmatch(string(source), -1) {
			if public++; !strings.HasPrefix(name, "mime/") || Find(match[1]).ID == "" {
				t.Errorf("%s has the id %s, which belongs in this package", name, match[1])
			}
		}
		return err
	})
	if err != nil || public < 30 {
		t.Errorf("found %d constants: %v", public, err)
	}
}
