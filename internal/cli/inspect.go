package cli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/build"
	"github.com/liftoff/liftoff/internal/author/embedded/readers"
	"github.com/liftoff/liftoff/internal/author/filekind"
	"github.com/liftoff/liftoff/internal/author/inspect"
	"github.com/liftoff/liftoff/internal/author/nodeconfig"
	"github.com/liftoff/liftoff/internal/author/spec"
	"github.com/liftoff/liftoff/internal/base/printable"
	"github.com/liftoff/liftoff/internal/format/assets"
	"github.com/liftoff/liftoff/internal/format/rule"
)

type inspectFlags struct {
	json     bool
	unpack   string
	resource string
	set      valueFlags
	options  build.Options
	objects  assets.Source
	// launch is known once the input has been read.
	launch nodeconfig.Launch
	// inTemplate is the size of a spec's user data there, or zero.
	inTemplate int
}

func newInspectCommand() *cobra.Command {
	var flags inspectFlags
	cmd := &cobra.Command{
		Use:   "inspect FILE",
		Short: "Show what user data runs, in what order, and its size",
		Long: `Show the parts of user data in the order in which they run, those that are
dropped, the merged cloud-config, the plan and the size budget.

FILE is user data in any encoding, the JSON that the AWS CLI prints, or a spec,
which is built first. It may also be the output of terraform show -json, a Karpenter
EC2NodeClass or an eksctl config, where --resource picks among several user data.
- is standard input.

--unpack writes a spec and files that build back to the same meaning.`,
		Example: `  liftoff inspect user-data
  aws ec2 describe-instance-attribute --instance-id i-0123456789abcdef0 --attribute userData | liftoff inspect -
  liftoff inspect user-data --unpack web`,
		Args: cobra.ExactArgs(1),
		RunE: action(flags.run),
	}
	f := cmd.Flags()
	f.BoolVar(&flags.json, "json", false, "print the report as JSON")
	f.StringVar(&flags.unpack, "unpack", "", "write "+inspect.SpecName+" and its files into `DIR`, which must be new or empty")
	f.StringVar(&flags.resource, "resource", "", "the address or `NAME` whose user data to take from a plan or a manifest")
	flags.set.register(cmd)
	baseDirFlag(cmd, &flags.options.BaseDir)
	launchFlags(cmd, &flags.options)
	assetsDirFlag(cmd, &flags.objects)
	cmd.MarkFlagsMutuallyExclusive("json", "unpack")
	return cmd
}

func (f *inspectFlags) run(cmd *cobra.Command, args []string) error {
	if cmd.Flags().Changed("unpack") && (f.unpack == "" || f.unpack == "-") {
		return usageErrorf("--unpack takes the name of a folder")
	}
	input, unfilled, err := f.userData(cmd, args[0])
	if err != nil {
		return err
	}
	if f.unpack != "" {
		return unpackInto(cmd, f.unpack, input, f.objects, f.launch)
	}
	report, err := inspect.DescribeWith(input.Name, input.Data, f.objects, unfilled)
	if err != nil {
		return fmt.Errorf("%s: %w", input.Name, err)
	}
	report.Size.InTemplate = f.inTemplate
	if report.Plan != nil && report.Plan.IsStub() {
		cmd.PrintErrln("this is a stub: pass --assets-dir to see the scripts, files and steps that it stands for")
	}
	if report.Size.Reserved = f.launch.Reserve(); f.json {
		return printJSON(cmd.OutOrStdout(), report)
	}
	text, err := report.Text(wantsColour(cmd.OutOrStdout()))
	if err == nil {
		_, err = io.WriteString(cmd.OutOrStdout(), text)
	}
	return err
}

// userData reads the input, and builds it if it is a spec.
func (f *inspectFlags) userData(cmd *cobra.Command, name string) (input build.File, unfilled []string, err error) {
	if err = f.set.into(cmd, &f.options); err != nil {
		return input, nil, err
	}
	files, findings := readBuildInputs(cmd.InOrStdin(), []string{name})
	if findings.HasErrors() {
		return input, nil, failWithFindings(cmd, findings)
	}
	input, f.launch, f.options.MayDefer = files[0], f.options.Launch(), f.unpack == ""
	switch kind := filekind.Of(input.Data); {
	case kind == filekind.Template && f.unpack != "":
		return input, nil, usageErrorf("%s is a CloudFormation template, which import takes apart: liftoff import %s -o %s", input.Name, pathWord(name), pathWord(f.unpack))
	case kind == filekind.Template:
		return input, nil, usageErrorf("%s is a CloudFormation template: lint, diff and import take those, and inspect takes one user data or spec", input.Name)
	case kind != filekind.Spec && len(f.set.given)+len(f.set.files) > 0:
		return input, nil, usageErrorf("--set fills a spec's refs, and %s is user data", input.Name)
	case readers.For(kind) != nil:
		u, err := chooseEmbedded(cmd, input, readers.For(kind), f.resource)
		if u.Launch.Target != "" {
			f.launch = u.Launch
		}
		return build.File{Name: u.Name, Data: u.Data}, nil, err
	case f.resource != "":
		return input, nil, usageErrorf("--resource picks from a plan or a manifest, and %s is %s", input.Name, kind)
	case kind != filekind.Spec:
		return input, nil, nil
	}
	s, err := loadSpec(input, f.options.BaseDir)
	if err != nil {
		return input, nil, err
	}
	treatment := build.Show
	if f.launch = s.Launch(f.launch); f.unpack != "" {
		treatment = build.Refuse // A ref's word must never be unpacked as if it were the value.
	}
	built, err := buildSpec(s, f.options, treatment, "-")
	if printFindings(cmd.ErrOrStderr(), built.Findings, files); built.Findings.HasErrors() {
		err = exitWith(exitFailed)
	}
	input.Data, f.objects = built.UserData, built.Source().Or(f.objects)
	f.inTemplate = built.FilledSize
	return input, built.Unfilled, err
}

func unpackInto(cmd *cobra.Command, dir string, input build.File, objects assets.Source, launch nodeconfig.Launch) error {
	files, err := inspect.UnpackWith(input.Data, objects, launch)
	if err == nil {
		err = inspect.Save(dir, files)
	}
	if err != nil {
		return fmt.Errorf("cannot unpack %s: %w", input.Name, err)
	}
	for _, file := range files {
		fmt.Fprintln(cmd.OutOrStdout(), printable.Line(filepath.Join(dir, file.Name)))
	}

	// The spec shows no trace of these, and they are how its boot differs from the original's.
	rebuilt := build.Files([]build.File{input}, build.Options{}, build.Refuse)
	printFindings(cmd.ErrOrStderr(), slices.DeleteFunc(rebuilt.Findings, func(f diag.Finding) bool {
		return f.Rule != rule.RunOrder.ID && !slices.Contains(rebuilt.Repairs, f)
	}), []build.File{input})

	if report, err := inspect.Describe(input.Name, input.Data, nil); err == nil && report.IsForNode() && launch.Target == "" {
		cmd.PrintErrln("this is for an EKS node, and user data does not record its target: add one to the spec, or unpack with --target")
	}

	unpacked := spec.Load(filepath.Join(dir, inspect.SpecName), files[len(files)-1].Data)
	faults := slices.DeleteFunc(build.Spec(unpacked, os.DirFS(dir), build.Options{}, build.Leave).Findings, func(f diag.Finding) bool { return f.Severity != diag.Error })
	if len(faults) > 0 {
		printFindings(cmd.ErrOrStderr(), faults, nil)
		cmd.PrintErrln(printable.Line(unpacked.Name), "will build once these errors are mended")
	}
	return nil
}
