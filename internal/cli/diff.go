package cli

import (
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/build"
	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/author/diff"
	"github.com/liftoff/liftoff/internal/author/filekind"
	"github.com/liftoff/liftoff/internal/author/nodeconfig"
	"github.com/liftoff/liftoff/internal/format/assets"
)

type diffFlags struct {
	set     valueFlags
	options build.Options
	json    bool
	// resource names one user data in a file that holds several.
	resource string
	// refs has the names that either spec refers to.
	refs []string
	// objects are those of --assets-dir, and built those of either spec.
	objects, built assets.Source
	// nodeClass says that a side is known to be for Karpenter, and heldFor is the target of a side in a manifest.
	nodeClass bool
	heldFor   string
}

func newDiffCommand() *cobra.Command {
	var flags diffFlags
	cmd := &cobra.Command{
		Use:   "diff {OLD NEW | PLAN}",
		Short: "Show what differs in user data, and what that does to running instances",
		Long: `Show what differs in user data, and what that does to running instances.

Each side is user data in any encoding, the JSON that the AWS CLI prints for it,
or a spec, which is built first. - is standard input. Secrets are shown as ***.

Two CloudFormation templates are compared by the user data and the Init metadata of
each resource, with what cfn-hup will apply in place.

PLAN is the output of terraform show -json, which has both sides. Two states, or two
Karpenter or eksctl manifests, are compared by the name of each user data.

Exits 0 if the bytes are the same, 1 if not, and 2 if a side cannot be read or built.`,
		Example: `  liftoff diff user-data web.yaml --set AWS::StackId=web
  terraform show -json plan.out | liftoff diff -
  git show HEAD:stack.yaml | liftoff diff - stack.yaml
  aws ec2 describe-instance-attribute --instance-id i-0abc --attribute userData | liftoff diff - user-data`,
		RunE: action(flags.run),
	}
	f := cmd.Flags()
	f.BoolVar(&flags.json, "json", false, "print JSON")
	f.StringVar(&flags.resource, "resource", "", "compare only the user data of this `NAME` in a plan, state or manifest")
	flags.set.register(cmd)
	baseDirFlag(cmd, &flags.options.BaseDir)
	launchFlags(cmd, &flags.options)
	assetsDirFlag(cmd, &flags.objects)
	return cmd
}

func (f *diffFlags) run(cmd *cobra.Command, args []string) error {
	if err := f.check(cmd, args); err != nil {
		return err
	}
	var files [2]build.File
	for i, name := range args {
		var err error
		if files[i], err = readBuildInput(cmd.InOrStdin(), name); err != nil {
			return cannotCompare(name, fmt.Errorf("%w\n  hint: %s", withoutPath(err), unreadableInputHint(name, err)))
		}
	}
	switch {
	case len(args) == 1:
		return f.comparePlan(cmd, files[0])
	case holdsUserData(files[0]) && holdsUserData(files[1]):
		return f.compareHolders(cmd, files)
	case f.resource != "" && !slices.ContainsFunc(files[:], holdsUserData):
		return usageErrorf("--resource is for a Terraform plan or state, or a manifest, and neither side is one")
	case filekind.Of(files[0].Data) == filekind.Template || filekind.Of(files[1].Data) == filekind.Template:
		return f.compareTemplates(cmd, files)
	}
	return f.compareUserData(cmd, args, files)
}

func (f *diffFlags) compareUserData(cmd *cobra.Command, args []string, files [2]build.File) error {
	var sides [2]diff.UserData
	order := []int{0, 1}
	if holdsUserData(files[1]) {
		order = []int{1, 0} // It may tell a spec its target.
	}
	for _, i := range order {
		name := args[i]
		data, err := f.userData(cmd, name, files[i])
		if err != nil {
			return err
		}
		if sides[i], err = diff.Read(data); err != nil {
			return cannotCompare(name, err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(f.options.Set)) {
		if !slices.Contains(f.refs, name) {
			return usageErrorf("neither side is a spec that refers to %q, given with --set", name)
		}
	}
	sides, err := f.seeThrough(cmd, sides)
	if err != nil {
		return err
	}
	result := diff.Compare(sides[0], sides[1])
	if f.nodeClass || f.options.Target == nodeconfig.Karpenter {
		result = result.ForNodeClass()
	}
	return f.print(cmd, result, result.Outcome)
}

func (f *diffFlags) compareTemplates(cmd *cobra.Command, files [2]build.File) error {
	var sides [2]*cfntemplate.Template
	for i, file := range files {
		if filekind.Of(file.Data) != filekind.Template {
			return usageErrorf("%s is a CloudFormation template and %s is not: give two templates, or none", files[1-i].Name, file.Name)
		}
		var findings diag.Findings
		if sides[i], findings = cfntemplate.Parse(file.Name, file.Data); findings.HasErrors() {
			printFindings(cmd.ErrOrStderr(), findings, files[:])
			return exitWith(exitUsage)
		}
		sides[i].Assets = f.objects
	}
	for _, name := range slices.Sorted(maps.Keys(f.options.Set)) {
		if !sides[0].Defines(name) && !sides[1].Defines(name) {
			return usageErrorf("neither template has a parameter or resource %q, given with --set", name)
		}
	}
	values := valuesFor(f.options, func(name string) bool { return sides[0].Defines(name) || sides[1].Defines(name) })
	result, err := diff.CompareTemplates(sides[0], sides[1], values)
	if err != nil {
		return cannotCompare("the templates", err)
	}
	return f.print(cmd, result, result.Outcome)
}

func (f *diffFlags) print(cmd *cobra.Command, result interface{ Text(colour bool) string }, outcome diff.Outcome) error {
	var err error
	if out := cmd.OutOrStdout(); f.json {
		err = printJSON(out, result)
	} else {
		_, err = io.WriteString(out, result.Text(wantsColour(out)))
	}
	switch {
	case err != nil:
		return exitError{status: exitUsage, cause: err}
	case outcome != diff.Identical:
		return exitWith(exitFailed)
	}
	return nil
}

func (f *diffFlags) check(cmd *cobra.Command, args []string) error {
	switch {
	case len(args) == 0 || len(args) > 2:
		return usageErrorf("name two files: the old user data or spec, and the new")
	case len(args) == 2 && args[0] == "-" && args[1] == "-":
		return usageErrorf("standard input can be read only once")
	}
	return f.set.into(cmd, &f.options)
}

// cannotCompare does not exit 1, which a script would take for a difference.
func cannotCompare(name string, err error) error {
	return usageErrorf("cannot compare %s: %w", name, err)
}
