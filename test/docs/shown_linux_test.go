package docs

import (
	"fmt"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/liftoff/liftoff/internal/cli"
)

// eachBlock runs a test, at a desk of its own, for each block that is wanted.
func eachBlock(t *testing.T, wanted func(block) bool, test func(*desk, page, block)) {
	t.Helper()
	found := false
	for _, p := range manual(t) {
		for _, b := range p.blocks {
			if wanted(b) {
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
	eachBlock(t, isSpec, func(d *desk, _ page, b block) {
		d.write("shown.yaml", "version: 1\n"+strings.TrimPrefix(elisions.Replace(b.text), "version: 1\n"))
		d.follow("liftoff lint --strict shown.yaml")
	})
}

// A block that starts with "$ " has one command and what it prints, in which a
// line "…" stands for any lines. testdata/PAGE.txtar has the page's own files.
func TestOutput(t *testing.T) {
	eachBlock(t, func(b block) bool { return strings.HasPrefix(b.text, "$ ") }, func(d *desk, p page, b block) {
		command, shown, _ := strings.Cut(strings.TrimPrefix(b.text, "$ "), "\n")
		switch {
		case strings.HasPrefix(command, "sudo liftoff rehearse examples/"):
			d.follow(command)
			checkRehearsal(d.t, strings.TrimPrefix(command, "sudo liftoff rehearse examples/"), shown)
		case strings.HasPrefix(command, "liftoff status --from ") && p.name == "docs/guides/reports.md":
			d.follow(command) // internal/cli compares this output, with a stand-in for S3.
		default:
			d.lay("testdata/" + strings.TrimSuffix(path.Base(p.name), ".md") + ".txtar")
			pattern := regexp.MustCompile(`\A` + strings.ReplaceAll(regexp.QuoteMeta(shown), "…\n", `(?:.*\n)*`) + `\z`)
			if ran := d.try(command); len(ran) != 1 {
				d.t.Errorf("%s is not one authoring command", command)
			} else if !pattern.MatchString(ran[0].output) {
				d.t.Errorf("%s prints:\n%s\nbut the page shows:\n%s", command, ran[0].output, shown)
			}
		}
	})
}

// checkRehearsal compares a failure with its row in the examples' table, which test/boot boots.
func checkRehearsal(t *testing.T, args, shown string) {
	t.Helper()
	row := regexp.MustCompile("\\| `" + regexp.QuoteMeta(args) + "` \\| FAILURE: `(.*)` \\|").FindStringSubmatch(readPage(t, "examples/README.md").prose)
	if row == nil || !strings.Contains(shown, row[1]) {
		t.Errorf("the examples' table has %q, but the page shows:\n%s", row, shown)
	}
}
