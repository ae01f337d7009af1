package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/liftoff/liftoff/internal/instance/drift"
	"github.com/liftoff/liftoff/internal/instance/host"
)

// exitUnverified keeps verify's own trouble from being taken for drift.
const exitUnverified = 4

type verifyFlags struct {
	root         string
	json, report bool
}

func newVerifyCommand() *cobra.Command {
	var flags verifyFlags
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Show whether this instance is still what its boot made",
		Long: `Compares the files, packages, users, groups and services that the boot declared with
how they stood at the verdict, or after cfn-hup's last hook, and runs the checks again.
It changes nothing. What scripts, steps and commands did is not tracked.

Exits 0 if nothing has drifted, 1 on drift and 3 while there is no verdict.
It exits 4 if it cannot read the journal, or --report does not reach every store.`,
		Example: "  sudo liftoff verify\n  sudo liftoff verify --json --report",
		Args:    cobra.NoArgs,
		RunE:    action(flags.run),
	}
	cmd.Flags().BoolVar(&flags.json, "json", false, "print JSON, which also lists what is in sync")
	cmd.Flags().BoolVar(&flags.report, "report", false, "also send the result to the report store")
	rootFlag(cmd, &flags.root, "compare the files and accounts of the disk mounted at `DIR`")
	return cmd
}

func (f *verifyFlags) run(cmd *cobra.Command, _ []string) error {
	switch result, err := f.verify(cmd); {
	case err != nil:
		return exitError{status: exitUnverified, cause: withRootHint(err)}
	case !result.HasVerdict:
		return exitWith(exitPending)
	case result.Status.IsDrift():
		return exitWith(exitFailed)
	}
	return nil
}

func (f *verifyFlags) verify(cmd *cobra.Command) (result drift.Result, err error) {
	h, err := host.At(f.root)
	if err != nil {
		return result, err
	}
	if result, err = drift.Verify(cmd.Context(), h); err != nil {
		return result, err
	}
	if f.json {
		err = printJSON(cmd.OutOrStdout(), result.Drift)
	} else {
		_, err = io.WriteString(cmd.OutOrStdout(), result.Text())
	}
	if err != nil || !f.report {
		return result, err
	}
	if err := result.Publish(cmd.Context()); err != nil {
		return result, fmt.Errorf("the result was not reported: %w", err)
	}
	return result, nil
}
