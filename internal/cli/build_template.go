package cli

import (
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/build"
	"github.com/liftoff/liftoff/internal/author/cfnvalue"
	"github.com/liftoff/liftoff/internal/author/cfnwire"
	"github.com/liftoff/liftoff/internal/author/filekind"
	"github.com/liftoff/liftoff/internal/author/nodeconfig"
	"github.com/liftoff/liftoff/internal/author/spec"
	"github.com/liftoff/liftoff/internal/base/printable"
	"github.com/liftoff/liftoff/internal/format/cfnexpr"
	"github.com/liftoff/liftoff/internal/format/plan"
)

type templateFlags struct {
	file      string
	launchers []string
	iam       bool
}

func (t *templateFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&t.file, "template", "", "print the CloudFormation template `FILE` with the user data and its policies set, or a Karpenter manifest with its userData set")
	cmd.Flags().StringArrayVar(&t.launchers, "launcher", nil, "the logical `ID` of what gets the user data in that template, if the signal does not tell, or the name of an EC2NodeClass (once for each spec)")
	cmd.Flags().BoolVar(&t.iam, "iam", false, "also give the launcher's role in that template the policy that liftoff needs, and a role if it has none")
}

func (f *buildFlags) checkTemplate(cmd *cobra.Command, args []string) error {
	switch file := f.template.file; {
	case !cmd.Flags().Changed("template") && f.template.iam:
		return usageErrorf("--iam goes with --template; liftoff iam prints the policy alone")
	case !cmd.Flags().Changed("template"):
		return usageErrorf("--launcher goes with --template")
	case file == "":
		return usageErrorf("--template is empty")
	case slices.Contains(f.template.launchers, ""):
		return usageErrorf("--launcher is empty")
	case f.json || cmd.Flags().Changed("format") && f.format != formatCloudFormation:
		return usageErrorf("--template prints YAML or JSON as it came, and in no other format")
	case file == "-" && slices.Contains(args, "-"):
		return usageErrorf("standard input can be read only once")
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
	if !findings.HasErrors() && filekind.Of(template.Data) == filekind.Manifests {
		return f.writeManifest(cmd, files, template)
	}
	if isSameRegularFile(f.template.file, f.output) {
		return usageErrorf("-o %s would overwrite the template: write the wired one beside it", f.output)
	}
	names := []*string{&f.options.Resource}
	for i := range f.template.launchers {
		names = append(names, &f.template.launchers[i])
	}
	if err := resolveConstructs(template, names...); err != nil {
		return err
	}
	var jobs []*wiringJob
	if !findings.HasErrors() {
		var err error
		if jobs, err = f.wiringJobs(files); err != nil {
			return err
		}
		if findings, err = f.buildJobs(jobs, template); err != nil {
			return err
		}
	}
	var wired []byte
	var changes []cfnwire.Change
	if !findings.HasErrors() {
		var requests []cfnwire.Request
		for _, job := range jobs {
			requests = append(requests, f.wireRequest(job))
		}
		var more diag.Findings
		wired, changes, more = cfnwire.Template(template.Name, template.Data, requests...)
		findings = append(findings, more...)
	}
	printFindings(cmd.ErrOrStderr(), findings, read)
	if findings.HasErrors() {
		return exitWith(exitFailed)
	}
	if err := f.storeAssetsOfAll(cmd, jobs); err != nil {
		return err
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

func (f *buildFlags) wireRequest(job *wiringJob) cfnwire.Request {
	input, built := job.files[0].Name, job.built
	setting := func(path string, value plan.Value) cfnwire.Setting {
		s := cfnwire.Setting{Text: value.Text, Ref: value.Ref, At: diag.Position{File: input}}
		// What a flag has given stands on no line.
		if written := built.Spec.Positions.Node(path); written != nil && (value.Ref != "" || written.Text == value.Text) {
			s.At = written.At
		}
		return s
	}
	signal, launch := built.Signal, built.Spec.Launch(f.options.Launch())
	request := cfnwire.Request{
		UserData:    cfnvalue.Tree(built.Pieces),
		Built:       built.Origin,
		Stack:       setting("signal.stack", signal.Stack),
		Resource:    setting("signal.resource", signal.Resource),
		Handle:      setting("signal.handle", signal.Handle),
		Discover:    signal.Discover,
		Deadline:    time.Duration(signal.Timeout),
		ManagedNode: launch.Target == nodeconfig.Managed,
		CustomImage: launch.CustomImage,
		Launcher:    job.launcher,
	}
	if f.template.iam {
		request.Grant = &cfnwire.Grant{Plan: built.PlanForPolicy(), Bottlerocket: built.BottlerocketSignals}
	}
	addDeferred(&request, built.Pieces, built.Spec.Refs(), diag.Position{File: input})
	return request
}

// addDeferred adds each ref and function of the pieces once. home is for a ref that no line wrote.
func addDeferred(request *cfnwire.Request, pieces []build.Piece, written []spec.Ref, home diag.Position) {
	for _, piece := range pieces {
		var refs []cfnwire.Setting
		switch function := piece.Function; {
		case piece.Ref != "":
			refs = []cfnwire.Setting{{Ref: piece.Ref, At: home}}
			if i := slices.IndexFunc(written, func(ref spec.Ref) bool { return ref.Name == piece.Ref }); i >= 0 {
				refs[0].At = written[i].NameAt
			}
		case function != nil && !slices.ContainsFunc(request.Functions, func(e cfnexpr.Expr) bool { return reflect.DeepEqual(e, *function) }):
			request.Functions, refs = append(request.Functions, *function), cfnwire.RefsIn(*function)
		}
		for _, ref := range refs {
			if !slices.Contains(request.Refs, ref) {
				request.Refs = append(request.Refs, ref)
			}
		}
		addDeferred(request, piece.Base64, written, home)
	}
}
