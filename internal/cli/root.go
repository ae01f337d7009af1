package cli

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// Main runs the command line in argv and returns the exit status.
func Main(argv []string) int {
	name, args := strings.TrimSuffix(filepath.Base(argv[0]), ".exe"), argv[1:]
	if name == "cfn-signal" {
		return cfnSignal(args, os.Stdout, os.Stderr)
	}
	root := Commands()
	// AWS's other helpers are links to this program too.
	if strings.HasPrefix(name, "cfn-") && slices.ContainsFunc(root.Commands(), func(cmd *cobra.Command) bool { return cmd.Name() == name }) {
		args = append([]string{name}, args...)
	}
	root.SetArgs(args)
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
	root.AddCommand(newInitCommand(), newImportCommand(), newSchemaCommand())
	root.AddCommand(newPublishCommand())
	root.AddCommand(instanceCommands()...)
	root.AddCommand(metadataCommands()...)
	addCobraCommands(root)
	return root
}
