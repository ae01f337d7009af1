// Package cli is the liftoff command line: flags in, exit status out. Data goes
// to standard output and everything else to standard error.
package cli

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
)

// Main runs the command line in argv and returns the exit status.
func Main(argv []string) int {
	if strings.TrimSuffix(filepath.Base(argv[0]), ".exe") == "cfn-signal" {
		return cfnSignal(argv[1:], os.Stdout, os.Stderr)
	}
	root := Commands()
	root.SetArgs(argv[1:])
	cmd, err := root.ExecuteContextC(context.Background())
	return exitStatus(cmd, err)
}

// Commands returns the command tree, from which man pages and completions are made too.
func Commands() *cobra.Command {
	root := &cobra.Command{
		Use:   "liftoff",
		Short: "Compose EC2 user data, and tell CloudFormation the truth about the boot",
		Example: `  liftoff lint stack.yaml
  sudo liftoff rehearse install.sh --online
  liftoff build install.sh --resource WebGroup --template stack.yaml -o wired.yaml`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(newBuildCommand(), newLintCommand(), newDiffCommand(), newInspectCommand(), newIAMCommand(), newRehearseCommand(), newSignalCommand(), newStatusCommand(), newVersionCommand())
	root.AddCommand(newInitCommand(), newSchemaCommand())
	root.AddCommand(newPublishCommand())
	root.AddCommand(instanceCommands()...)
	addCobraCommands(root)
	return root
}
