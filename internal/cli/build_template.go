package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/liftoff/liftoff/compose"
	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/cfnvalue"
	"github.com/liftoff/liftoff/internal/author/cfnwire"
	"github.com/liftoff/liftoff/internal/author/nodeconfig"
	"github.com/liftoff/liftoff/internal/base/printable"
	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

type templateFlags struct{ file, launcher string }

func (t *templateFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&t.file, "template", "", "print the CloudFormation template `FILE` with the user data and its policies set")
	cmd.Flags().StringVar(&t.launcher, "launcher", "", "the logical `ID` of what gets the user data in that template, if the signal does not tell")
}

func (f *buildFlags) checkTemplate(cmd *cobra.Command, args []string) error {
	switch file := f.template.file; {
	case !cmd.Flags().Changed("template"):
		return usageErrorf("--launcher goes with --template")
	case file == "":
		return usageErrorf("--template is empty")
	case cmd.Flags().Changed("launcher") && f.template.launcher == "":
		return usageErrorf("--launcher is empty")
	case f.json || cmd.Flags().Changed("format") && f.format != formatCloudFormation:
		return usageErrorf("--template prints YAML or JSON as it came, and in no other format")
	case file == "-" && slices.Contains(args, "-"):
		return usageErrorf("standard input can be read only once")
	case isSameRegularFile(file, f.output):
		return usageErrorf("-o %s would overwrite the template: write the wired one beside it", f.output)
	}
	return nil
}

// wireTemplate is the build command with --template.
func (f *buildFlags) wireTemplate(cmd *cobra.Command, args []string) error {
	if err := f.checkTemplate(cmd, args); err != nil {
		return err
	}
	read, findings := readBuildInputs(cmd.InOrStdin(), append(slices.Clone(args), f.template.file))
	files, template := read[:len(args)], read[len(args)]
	var userData compose.Deferred
	if !findings.HasErrors() {
		var err error
		if userData, findings, err = buildDeferred(files, f.options, f.output); err != nil {
			return err
		}
	}
	var wired []byte
	var changes []cfnwire.Change
	if !findings.HasErrors() {
		var more diag.Findings
		wired, changes, more = cfnwire.Template(template.Name, template.Data, f.wireRequest(files[0], userData))
		findings = append(findings, more...)
	}
	printFindings(cmd.ErrOrStderr(), findings, read)
	if findings.HasErrors() {
		return exitWith(exitFailed)
	}
	if err := writeBuildOutput(cmd.OutOrStdout(), f.output, wired); err != nil {
		return err
	}
	for _, change := range changes {
		cmd.PrintErrln(printable.Text(fmt.Sprintf("%s:%d: %s", change.At.File, change.At.Line, change.Text)))
	}
	if len(changes) == 0 {
		cmd.PrintErrln(printable.Text(template.Name + ": wired already, so nothing was changed"))
	}
	return nil
}

func (f *buildFlags) wireRequest(input compose.File, userData compose.Deferred) cfnwire.Request {
	var spec *yamlx.Node
	if compose.IsSpec(input.Data) {
		spec, _ = yamlx.Parse(textfile.Clean(input.Data), yamlx.InFile(input.Name)) // It has been built.
	}
	setting := func(piece compose.Piece, written *yamlx.Node) cfnwire.Setting {
		s := cfnwire.Setting{Text: piece.Text, Ref: piece.Ref, At: diag.Position{File: input.Name}}
		// What a flag has given stands on no line.
		if written != nil && (piece.Ref != "" || written.Text == piece.Text) {
			s.At = written.At
		}
		return s
	}
	signal, launch, written := spec.Get("signal"), launchOf(input.Data, f.options), refsIn(spec)
	request := cfnwire.Request{
		UserData:    cfnvalue.Tree(userData),
		Stack:       setting(userData.Stack, signal.Get("stack")),
		Resource:    setting(userData.Resource, signal.Get("resource")),
		Handle:      setting(userData.Handle, signal.Get("handle")),
		Discover:    userData.Discover,
		Deadline:    userData.Timeout,
		ManagedNode: launch.Target == nodeconfig.Managed,
		CustomImage: launch.CustomImage,
		Launcher:    f.template.launcher,
	}
	for _, name := range refNames(nil, userData.Pieces) {
		request.Refs = append(request.Refs, setting(compose.Piece{Ref: name}, written[name]))
	}
	return request
}

// refNames appends each ref of the pieces once.
func refNames(names []string, pieces []compose.Piece) []string {
	for _, piece := range pieces {
		if piece.Ref != "" && !slices.Contains(names, piece.Ref) {
			names = append(names, piece.Ref)
		}
		names = refNames(names, piece.Base64)
	}
	return names
}

// refsIn has each name of a spec's {ref: NAME}, where it first stands.
func refsIn(spec *yamlx.Node) map[string]*yamlx.Node {
	refs := map[string]*yamlx.Node{}
	for node := range spec.All() {
		if ref := node.Get("ref"); ref != nil && ref.Kind == yamlx.Scalar && refs[ref.Text] == nil {
			refs[ref.Text] = ref
		}
	}
	return refs
}
