package docs

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/cli"
)

var updateFlags = flag.Bool("update-flags", false, "write each command's flags into the reference")

func TestFlagReferenceIsCurrent(t *testing.T) {
	const (
		name    = "docs/reference/commands.md"
		command = "go test ./test/docs -run FlagReference -update-flags"
		mark    = "<!-- Generated from here on: " + command + " -->\n"
	)
	current, err := os.ReadFile(repo + "/" + name)
	introduction, _, marked := strings.Cut(string(current), mark)
	if err != nil || !marked {
		t.Fatalf("%s lacks its mark: %v", name, err)
	}
	want := introduction + mark + flagReference()
	if *updateFlags {
		if err := os.WriteFile(repo+"/"+name, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if want != string(current) {
		t.Errorf("%s is out of date: run %s", name, command)
	}
}

// flagReference has a section for each command that takes a flag other than --help.
func flagReference() string {
	var text strings.Builder
	for _, cmd := range cli.Commands().Commands() {
		flags := cmd.LocalFlags()
		if help := flags.Lookup("help"); help != nil {
			help.Hidden = true
		}
		if cmd.IsAvailableCommand() && flags.HasAvailableFlags() {
			fmt.Fprintf(&text, "\n### %s\n\n```text\n%s\n\n%s```\n", cmd.CommandPath(), cmd.UseLine(), flags.FlagUsagesWrapped(120))
		}
	}
	return text.String()
}
