package docs

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/liftoff/liftoff/internal/cli"
)

// eachBlock runs a test, at a desk of its own, for each block that is wanted.
// The blocks of a walkthrough depend on one another, and have a test of their own.
func eachBlock(t *testing.T, wanted func(block) bool, test func(*desk, page, block)) {
	t.Helper()
	found := false
	for _, p := range manual(t) {
		for _, b := range p.blocks {
			if wanted(b) && !slices.Contains(walkthroughs, p.name) {
				found = true
				t.Run(fmt.Sprintf("%s:%d", p.name, b.line), func(t *testing.T) {
					t.Parallel()
					test(newDesk(t), p, b)
				})
			}
		}
	}
	if !found {
		t.Error("the manual has no such block")
	}
}

func TestCommands(t *testing.T) {
	eachBlock(t, func(b block) bool { return b.language == "sh" }, func(d *desk, _ page, b block) { d.follow(b.text) })
}

func TestEveryHelpHasAnExampleThatWorks(t *testing.T) {
	var walk func(*cobra.Command)
	walk = func(cmd *cobra.Command) {
		t.Run(cmd.CommandPath(), func(t *testing.T) {
			t.Parallel()
			d := newDesk(t)
			help := d.run(append(strings.Fields(cmd.CommandPath())[1:], "--help"), nil)
			if cmd.Example == "" || !strings.Contains(help.output, cmd.Example) {
				t.Errorf("there is no example in:\n%s", help.output)
			}
			d.follow(cmd.Example)
		})
		for _, sub := range cmd.Commands() {
			walk(sub)
		}
	}
	root := cli.Commands()
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	walk(root)
}

// Every yaml block is a spec or some keys of one, unless a comment on top names another file.
func TestSpecs(t *testing.T) {
	elisions := strings.NewReplacer(`sha256: "…"`, "sha256: "+strings.Repeat("ab", 32), "ssh-ed25519 AAAA…", publicKey)
	isSpec := func(b block) bool { return b.language == "yaml" && !strings.HasPrefix(b.text, "# .") }
	eachBlock(t, isSpec, func(d *desk, p page, b block) {
		d.write("shown.yaml", "version: 1\n"+strings.TrimPrefix(elisions.Replace(b.text), "version: 1\n"))
		if p.name == "docs/guides/cdk.md" { // The construct says where the secret is.
			d.write("construct.json", `{"version": 1, "secrets": {"DB_PASSWORD": {"secretsmanager": [{"ref": "Token1"}]}}}`)
			d.follow("liftoff build shown.yaml --format result --request construct.json")
			return
		}
		d.follow("liftoff lint --strict shown.yaml")
	})
}

// testdata/PAGE.txtar has the page's own files.
func TestOutput(t *testing.T) {
	eachBlock(t, block.isTranscript, func(d *desk, p page, b block) {
		command, shown := b.transcript()
		if strings.HasPrefix(command, "liftoff status --from ") && p.name == "docs/guides/reports.md" {
			d.follow(command) // internal/cli compares this output, with a stand-in for S3.
			return
		}
		d.lay("testdata/" + strings.TrimSuffix(path.Base(p.name), ".md") + ".txtar")
		ran := d.try(command)
		if len(ran) != 1 {
			d.t.Fatalf("%s is not one authoring command", command)
		}
		ran[0].wantOutput(d.t, shown)
	})
}

// A transcript is a block with one command, after "$ ", and what that prints.
func (b block) isTranscript() bool { return strings.HasPrefix(b.text, "$ ") }

func (b block) transcript() (command, shown string) {
	command, shown, _ = strings.Cut(strings.TrimPrefix(b.text, "$ "), "\n")
	return command, shown
}

// measured is a time that differs from one run to the next, with its padding.
var measured = regexp.MustCompile(` +(\d+\.\d\ds|\d+ ms)\b`)

// wantOutput compares the output with a page's, in which a line "…" stands for any lines.
func (r result) wantOutput(t *testing.T, shown string) {
	t.Helper()
	untimed := func(text string) string { return measured.ReplaceAllString(text, " TIME") }
	pattern := regexp.MustCompile(`\A` + strings.ReplaceAll(regexp.QuoteMeta(untimed(shown)), "…\n", `(?:.*\n)*`) + `\z`)
	if !pattern.MatchString(untimed(r.output)) {
		t.Errorf("liftoff %s prints:\n%s\nbut the page shows:\n%s", strings.Join(r.args, " "), r.output, shown)
	}
}
