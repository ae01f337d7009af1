package cli

import (
	"github.com/spf13/cobra"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/build"
	"github.com/liftoff/liftoff/internal/author/iam"
	"github.com/liftoff/liftoff/internal/author/nodeconfig"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

func newIAMCommand() *cobra.Command {
	var given valueFlags
	var format string
	options := build.Options{MayDefer: true}
	cmd := &cobra.Command{
		Use:   "iam SPEC",
		Short: "Print the least IAM policy that a spec needs",
		Long: `Print the least IAM policy that the instance's role needs for liftoff's own calls.

What the spec's scripts call is not included. A {ref: NAME} that --set does not
fill becomes a wildcard, or in the cloudformation format is left for the stack to
fill. build --template --iam puts the policy into a template. Notes go to standard error.`,
		Example: "  liftoff iam web.yaml > policy.json\n  liftoff iam web.yaml --format cloudformation",
		Args:    cobra.ExactArgs(1),
		RunE: action(func(cmd *cobra.Command, args []string) error {
			return printPolicy(cmd, args[0], format, given, options)
		}),
	}
	cmd.Flags().StringVar(&format, "format", "json", "output `FORMAT`: json, or cloudformation for a template's PolicyDocument")
	given.register(cmd)
	baseDirFlag(cmd, &options.BaseDir)
	return cmd
}

func printPolicy(cmd *cobra.Command, name, format string, given valueFlags, options build.Options) error {
	if format != "json" && format != formatCloudFormation {
		return usageErrorf("--format must be json or cloudformation, not %q", format)
	}
	if err := given.into(cmd, &options); err != nil {
		return err
	}
	files, findings := readBuildInputs(cmd.InOrStdin(), []string{name})
	if findings.HasErrors() {
		return failWithFindings(cmd, findings)
	}
	built, err := buildInputs(files, options, build.Leave, "-")
	if err != nil {
		return err
	} else if built.Findings.HasErrors() {
		return failWithFindings(cmd, built.Findings)
	}
	isOutsider := built.Signal.Resource.IsSet() && built.Spec.Launch(options.Launch()).Target == nodeconfig.Managed
	if format == formatCloudFormation {
		statements, notes := iam.Stack{SignalsWithRole: built.BottlerocketSignals || isOutsider}.Statements(built.PlanForPolicy())
		printNotes(cmd, notes)
		text, err := yamlx.Write(iam.Document(statements))
		if err == nil {
			_, err = cmd.OutOrStdout().Write(text)
		}
		return err
	}
	policy, notes := iam.Launch{BottlerocketSignals: built.BottlerocketSignals, Managed: isOutsider}.Policy(built.Plan)
	printNotes(cmd, notes)
	return printJSON(cmd.OutOrStdout(), policy)
}

func failWithFindings(cmd *cobra.Command, findings diag.Findings) error {
	printFindings(cmd.ErrOrStderr(), findings, nil)
	return exitWith(exitFailed)
}
