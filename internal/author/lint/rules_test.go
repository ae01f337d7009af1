package lint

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

var update = flag.Bool("update", false, "write the rule reference")

func TestRuleReferenceIsCurrent(t *testing.T) {
	const page, mark = "../../../docs/lint.md", "<!-- Generated from here on: go test ./internal/author/lint -update -->\n"
	current, err := os.ReadFile(page)
	introduction, _, marked := strings.Cut(string(current), mark)
	if err != nil || !marked {
		t.Fatalf("%s lacks its mark: %v", page, err)
	}
	var want strings.Builder
	want.WriteString(introduction + mark)
	for _, group := range Groups() {
		fmt.Fprintf(&want, "\n## %s\n\n| Rule | Severity | What goes wrong |\n|---|---|---|\n", group.Title)
		for _, rule := range group.Rules {
			fmt.Fprintf(&want, "| `%s` | %s | %s |\n", rule.ID, rule.Severity, strings.ReplaceAll(rule.Doc, "|", `\|`))
		}
	}
	if *update {
		err = os.WriteFile(page, []byte(want.String()), 0o644)
	} else if want.String() != string(current) {
		t.Error("docs/lint.md is out of date: run go test ./internal/author/lint -update")
	}
	if err != nil {
		t.Fatal(err)
	}
}

// Packages that lint imports cannot hold a Rule, so they name theirs in constants.
func TestEveryRuleConstantIsListedOnce(t *testing.T) {
	known := InstanceRules()
	for _, rule := range Rules() {
		if slices.Contains(known, rule.ID) || rule.Doc == "" || rule.Severity == "" {
			t.Errorf("%+v is repeated or incomplete", rule)
		}
		known = append(known, rule.ID)
	}
	constant, found := regexp.MustCompile(`\b[rR]ule[A-Z]\w* += "([a-z0-9-]+)"`), 0
	repo := os.DirFS("../../..")
	err := fs.WalkDir(repo, ".", func(name string, _ fs.DirEntry, err error) error {
		// The agent's own failures cannot be allowed.
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasPrefix(name, "internal/format/verdict/") {
			return err
		}
		source, err := fs.ReadFile(repo, name)
		for _, match := range constant.FindAllStringSubmatch(string(source), -1) {
			if found++; !slices.Contains(known, match[1]) {
				t.Errorf("%s has the rule %s, which is not listed", name, match[1])
			}
		}
		return err
	})
	if err != nil || found < 50 {
		t.Errorf("found %d constants: %v", found, err)
	}
}
