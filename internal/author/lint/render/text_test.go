package render

import (
	"strings"
	"testing"

	"github.com/liftoff/liftoff/diag"
)

func TestExcerpt(t *testing.T) {
	for _, c := range []struct {
		line   string
		column int
		want   string
	}{
		{"\t한글 x\r", 5, "  1 |     한글 x\n    |          ^\n"},
		{"  a\x1b[2J", 0, "  1 |   a\\x1b[2J\n    |   ^\n"},
		{strings.Repeat("a ", 100) + "b", 201, "  1 | ..." + strings.Repeat("a ", 20) + "b\n    | " + strings.Repeat(" ", 43) + "^\n"},
		{"short", 99, "  1 | short\n    |      ^\n"},
		{"pasword: x, db_password: hunter2", 1, ""},
		{"curl 'https://b/k?X-Amz-Signature=abc", 6, ""},
	} {
		finding := diag.Finding{Rule: "r", Severity: diag.Error, Position: diag.Position{File: "f", Line: 1, Column: c.column}, Message: "m"}
		text := Text{Lines: func(string) []string { return []string{c.line} }}
		if _, got, _ := strings.Cut(text.Render(diag.Findings{finding}), "\n"); got != c.want {
			t.Errorf("%q: got\n%s", c.line, got)
		}
		if text.Colour = true; !strings.Contains(text.Render(diag.Findings{finding}), "\x1b[1;31merror:") {
			t.Error("the severity is not coloured")
		}
	}
}

func TestNoExcerptShowsASecret(t *testing.T) {
	for _, text := range []string{
		"mysqladmin -u root -pHunter2 create app", "curl -u admin:Hunter2 a", `curl -H "Authorization: Bearer Hunter2"`,
		"echo Hunter2 | passwd --stdin u | cat", "echo Hunter2 | docker login -u me --password-stdin",
		"chpasswd:\n  list:\n    - root: Hunter2", "join --token \\\n Hunter2",
	} {
		lines := strings.Split(text, "\n")
		finding := diag.Finding{Rule: "r", Position: diag.Position{File: "f", Line: len(lines)}}
		if got := (Text{Lines: func(string) []string { return lines }}).Render(diag.Findings{finding}); strings.Contains(got, "Hunter2") {
			t.Errorf("got\n%s", got)
		}
	}
}
