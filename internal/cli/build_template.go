package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/build"
	"github.com/liftoff/liftoff/internal/author/cfnwire"
	"github.com/liftoff/liftoff/internal/author/filekind"
	"github.com/liftoff/liftoff/internal/base/printable"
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
	printChanges(cmd, template, changes)
	return nil
}

func printChanges(cmd *cobra.Command, template build.File, changes []cfnwire.Change) {
	for _, change := range changes {
		cmd.PrintErrln(printable.Text(fmt.Sprintf("%s:%d: %s", change.At.File, change.At.Line, change.Text)))
	}
	if len(changes) == 0 {
		cmd.PrintErrln(printable.Text(template.Name + ": wired already, so nothing was changed"))
	}
}
