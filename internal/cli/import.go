package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/syntax"

	"github.com/liftoff/liftoff/internal/author/build"
	"github.com/liftoff/liftoff/internal/author/filekind"
	"github.com/liftoff/liftoff/internal/author/importer"
	"github.com/liftoff/liftoff/internal/author/inspect"
	"github.com/liftoff/liftoff/internal/author/lock"
	"github.com/liftoff/liftoff/internal/base/printable"
)

type importFlags struct {
	dir     string
	options importer.Options
	launch  build.Options
}

func newImportCommand() *cobra.Command {
	var flags importFlags
	cmd := &cobra.Command{
		Use:   "import FILE -o DIR",
		Short: "Turn a template's user data and Init metadata into a spec and plain files",
		Long: `Write a spec, DIR/` + inspect.SpecName + `, and plain files that do what FILE's user data does.

FILE is a CloudFormation template, user data in any encoding, or the JSON that
the AWS CLI prints. - is standard input.

Stack values become variables, the signal moves into the spec, and Init metadata
becomes files, steps and checks. What cannot be translated is kept, and listed
with its line. Nothing is ever overwritten.`,
		Example: `  liftoff import site.yaml -o web
  liftoff import site.yaml --resource Web --keep-init -o kept
  aws ec2 describe-instance-attribute --instance-id i-0123456789abcdef0 --attribute userData | liftoff import - -o running`,
		Args: cobra.ExactArgs(1),
		RunE: action(flags.run),
	}
	f := cmd.Flags()
	f.StringVarP(&flags.dir, "output", "o", "", "write into `DIR`, which must be new or empty")
	f.StringVar(&flags.options.Resource, "resource", "", "the logical `ID` or construct path of what has or launches the user data, if the template has several")
	f.BoolVar(&flags.options.KeepInit, "keep-init", false, "leave the Init metadata in the template, and run it from a step")
	launchFlags(cmd, &flags.launch)
	return cmd
}

func (f *importFlags) run(cmd *cobra.Command, args []string) error {
	if f.dir == "" || f.dir == "-" {
		return usageErrorf("name a folder for the spec and its files with -o DIR")
	}
	if cmd.Flags().Changed("resource") && f.options.Resource == "" {
		return usageErrorf("--resource is empty")
	}
	read, findings := readBuildInputs(cmd.InOrStdin(), args)
	if findings.HasErrors() {
		return failWithFindings(cmd, findings)
	}
	input := read[0]
	if err := resolveConstructs(input, &f.options.Resource); err != nil {
		return err
	}
	_, noLock := lock.Nearest(f.dir)
	f.options.Launch, f.options.Locked = f.launch.Launch(), noLock == nil

	result, err := importer.Import(input.Name, input.Data, f.options)
	if choice, isChoice := errors.AsType[*importer.ChoiceError](err); isChoice {
		return usageErrorf("%s", choice.Message)
	}
	if result.Findings.HasErrors() {
		printFindings(cmd.ErrOrStderr(), result.Findings, read)
		return exitWith(exitFailed)
	}
	if err == nil {
		err = inspect.Save(f.dir, result.Files)
	}
	if err != nil {
		return fmt.Errorf("cannot import %s: %w", input.Name, err)
	}
	f.tell(cmd, result, read)
	f.printNextCommand(cmd, result, args[0], filekind.Of(input.Data) == filekind.Template)
	return nil
}

func (f *importFlags) tell(cmd *cobra.Command, result importer.Result, read []build.File) {
	for _, file := range result.Files {
		fmt.Fprintln(cmd.OutOrStdout(), printable.Line(filepath.Join(f.dir, file.Name)))
	}
	for _, change := range result.Changes {
		change.At.Column = 0
		cmd.PrintErrln(printable.Line(change.At.String() + ": " + change.Text))
	}
	for i, fault := range result.Faults {
		result.Faults[i].File = filepath.Join(f.dir, fault.File)
	}
	printFindings(cmd.ErrOrStderr(), append(result.Findings, result.Faults...), read)
}

func (f *importFlags) printNextCommand(cmd *cobra.Command, result importer.Result, input string, isTemplate bool) {
	command, output := "liftoff build "+pathWord(filepath.Join(f.dir, inspect.SpecName)), "user-data"
	if isTemplate {
		if input == "-" {
			input = "TEMPLATE"
		}
		// It goes beside the template, which may name other files by relative paths.
		output = filepath.Join(filepath.Dir(input), "wired"+cmp.Or(filepath.Ext(input), ".yaml"))
		command += " --template " + pathWord(input)
		if result.Launcher != "" {
			command += " --launcher " + pathWord(result.Launcher)
		}
		if result.NeedsRole {
			command += " --iam"
		}
	}
	if result.NeedsAgent {
		cmd.PrintErrln("\nThe instance needs the agent. Unless its image has it, run \"liftoff publish s3://BUCKET/PREFIX\" and add --agent locked below.")
	} else {
		cmd.PrintErrln()
	}
	if len(result.Faults) > 0 {
		cmd.PrintErrln("Mend the errors above, and then run:")
	} else {
		cmd.PrintErrln("Read the files, and then run:")
	}
	cmd.PrintErrf("  %s -o %s\n", command, pathWord(freeName(output)))
}

// freeName numbers a file's name until nothing has it.
func freeName(wanted string) string {
	name, extension := wanted, filepath.Ext(wanted)
	for number := 2; ; number++ {
		if _, err := os.Lstat(name); err != nil {
			return name
		}
		name = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(wanted, extension), number, extension)
	}
}

// pathWord is a file's name as one word of a command that is shown to the user.
func pathWord(name string) string {
	if name != "-" && strings.HasPrefix(name, "-") {
		name = "./" + name
	}
	word, _ := syntax.Quote(name, syntax.LangBash) // It refuses only a NUL, which no file's name holds.
	return printable.Line(word)
}
