package cli

import (
	"github.com/spf13/cobra"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/build"
	"github.com/liftoff/liftoff/internal/author/iam"
)

func newIAMCommand() *cobra.Command {
	var given valueFlags
	var options build.Options
	cmd := &cobra.Command{
		Use:   "iam SPEC",
		Short: "Print the least IAM policy that a spec needs",
		Long: `Print the least IAM policy that the instance's role needs for liftoff's own calls.

What the spec's scripts call is not included. A {ref: NAME} that --set does not
fill becomes a wildcard. Notes go to standard error.`,
		Example: "  liftoff iam web.yaml > policy.json",
		Args:    cobra.ExactArgs(1),
		RunE:    action(func(cmd *cobra.Command, args []string) error { return printPolicy(cmd, args[0], given, options) }),
	}
	given.register(cmd)
	baseDirFlag(cmd, &options.BaseDir)
	return cmd
}

func printPolicy(cmd *cobra.Command, name string, given valueFlags, options build.Options) error {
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
	policy, notes := iam.For(built.Plan)
	if built.BottlerocketSignals {
		policy, notes = iam.ForBottlerocket()
	}
	printNotes(cmd, notes)
	return printJSON(cmd.OutOrStdout(), policy)
}

func failWithFindings(cmd *cobra.Command, findings diag.Findings) error {
	printFindings(cmd.ErrOrStderr(), findings, nil)
	return exitWith(exitFailed)
}
