package docs

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"
	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/liftoff/liftoff/internal/cli"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
)

const (
	deadEndpoint = "http://127.0.0.1:1"
	publicKey    = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl"
)

// authoring are the commands that need neither root nor AWS, and work among files that exist.
var authoring = []string{"build", "lint", "inspect", "import", "diff", "iam", "schema", "version", "help", "completion"}

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"liftoff": func() { os.Exit(cli.Main(os.Args)) }})
}

// desk is a reader's folder, with the examples and the files that the manual names.
type desk struct {
	t       *testing.T
	dir     string
	program string
	runs    []string // the commands that are run; any other is only parsed
	env     []string
}

func newDesk(t *testing.T) *desk {
	t.Helper()
	d := newBareDesk(t)
	d.lay("testdata/desk.txtar")
	return d
}

// newBareDesk has only the examples, as a reader with a fresh checkout does.
func newBareDesk(t *testing.T) *desk {
	t.Helper()
	d := &desk{t: t, dir: t.TempDir(), program: "liftoff", runs: authoring, env: fakeaws.Env(deadEndpoint)}
	if err := os.CopyFS(filepath.Join(d.dir, "examples"), os.DirFS(filepath.Join(repo, "examples"))); err != nil {
		t.Fatal(err)
	}
	return d
}

// lay writes an archive's files, and then follows its comment as a script.
func (d *desk) lay(name string) {
	d.t.Helper()
	archive, err := txtar.ParseFile(name)
	if err != nil {
		d.t.Fatal(err)
	}
	for _, file := range archive.Files {
		d.write(file.Name, string(file.Data))
	}
	d.follow(string(archive.Comment))
}

func (d *desk) write(name, text string) {
	d.t.Helper()
	name = filepath.Join(d.dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(text), 0o600)); err != nil {
		d.t.Fatal(err)
	}
}

func (d *desk) read(name string) string {
	d.t.Helper()
	data, err := os.ReadFile(filepath.Join(d.dir, name))
	if err != nil {
		d.t.Fatal(err)
	}
	return string(data)
}

// follow tries each liftoff command of a script, all of which must work.
func (d *desk) follow(script string) {
	d.t.Helper()
	for _, r := range d.try(script) {
		// diff exits 1 when it has found the change that it was asked to show.
		if r.status != 0 && (r.args[0] != "diff" || r.status != 1) {
			d.t.Errorf("liftoff %s exits %d:\n%s", strings.Join(r.args, " "), r.status, r.output)
		}
	}
}

type result struct {
	args   []string
	status int
	output string
}

// try parses each liftoff command of a script, and runs those that it may. Of
// the rest of the script it heeds only cd, and what is piped into liftoff.
func (d *desk) try(script string) (ran []result) {
	d.t.Helper()
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		d.t.Fatalf("%v in:\n%s", err, script)
	}
	var previous []string
	for node := range syntax.Preorder(file) {
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 {
			continue
		}
		words := d.words(call)
		switch args := words[1:]; path.Base(words[0]) {
		case "cd":
			d.dir = filepath.Join(d.dir, args[0])
		case "liftoff":
			if d.parses(args) && slices.Contains(d.runs, args[0]) {
				ran = append(ran, d.run(args, previous))
			}
		}
		previous = words
	}
	return ran
}

// words expands a command, without its sudo. Nothing is run for that.
func (d *desk) words(call *syntax.CallExpr) []string {
	d.t.Helper()
	words, err := expand.Fields(&expand.Config{
		Env: expand.FuncEnviron(func(name string) string {
			return map[string]string{"?": "0", "HOME": d.dir, "started": "2026-01-01T00:00:00Z", "HANDLE_URL": "https://example.com/handle"}[name]
		}),
		CmdSubst: func(w io.Writer, _ *syntax.CmdSubst) error {
			_, err := io.WriteString(w, publicKey)
			return err
		},
		ProcSubst: func(*syntax.ProcSubst) (string, error) { return os.DevNull, nil },
	}, call.Args...)
	if err != nil || len(words) == 0 {
		d.t.Fatalf("line %d of the script expands to %q: %v", call.Pos().Line(), words, err)
	}
	if words[0] == "sudo" {
		return words[1:]
	}
	return words
}

// parses holds a command line against the real commands, flags and operands.
func (d *desk) parses(args []string) bool {
	d.t.Helper()
	cmd, rest, err := cli.Commands().Find(slices.Clone(args))
	if i := slices.Index(rest, "/mnt/image"); i >= 0 {
		rest[i] = d.dir // --root takes only a folder that exists.
	}
	if err == nil {
		err = parse(cmd, rest)
	}
	if err != nil {
		d.t.Errorf("liftoff %s: %v", strings.Join(args, " "), err)
	}
	return err == nil
}

func parse(cmd *cobra.Command, args []string) error {
	if err := cmd.ParseFlags(args); err != nil {
		return err
	}
	return errors.Join(cmd.ValidateArgs(cmd.Flags().Args()), cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
}

func (d *desk) run(args, pipedFrom []string) result {
	d.t.Helper()
	cmd := exec.CommandContext(d.t.Context(), d.program, args...)
	cmd.Dir = d.dir
	cmd.Env = append(cmd.Environ(), d.env...)
	if slices.Contains(args, "-") {
		cmd.Stdin = strings.NewReader(d.outputOf(strings.Join(pipedFrom, " ")))
	}
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		d.t.Fatal(err)
	}
	return result{args, cmd.ProcessState.ExitCode(), string(output)}
}

// outputOf stands in for the programs that the manual pipes into liftoff.
func (d *desk) outputOf(command string) string {
	d.t.Helper()
	switch {
	case strings.HasPrefix(command, "aws ec2 describe-instance-attribute "):
		return fmt.Sprintf(`{"InstanceId": "i-0abc", "UserData": {"Value": %q}}`, base64.StdEncoding.EncodeToString([]byte(d.read("user-data"))))
	case strings.HasPrefix(command, "terraform show -json "):
		return d.read("plan.json")
	case command == "git show HEAD:stack.yaml":
		return d.read("deployed.yaml")
	}
	d.t.Fatalf("nothing stands in for %q", command)
	return ""
}
