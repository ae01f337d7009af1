package cli

import (
	"github.com/spf13/cobra"

	"github.com/liftoff/liftoff/internal/instance/cfnhup"
	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/instance/install"
)

func newCleanCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "clean",
		Short: "Forget this instance before making an image of it",
		Long: `Removes the journal with its user data and plan, the steps' scripts and logs,
/etc/liftoff/env, the gate of an EKS node, and the metadata that cfn-init and cfn-hup
have stored. The agent stays installed, with /etc/liftoff/agent.yaml and its record
of per-once scripts. A running instance keeps its own state of cfn-hup.

If this instance boots again, it runs nothing and signals nothing. What cloud-init
has stored is for cloud-init clean to remove.`,
		Example: "  sudo liftoff clean\n  sudo liftoff clean --root /mnt/image",
	}
	onHost(cmd, "clean the image mounted at `DIR`", func(cmd *cobra.Command, h host.Host) error {
		spared, err := install.Clean(cmd.Context(), h)
		if err != nil {
			return err
		}
		kept, err := cfnhup.Forget(h, spared)
		if err != nil {
			return err
		}
		cmd.PrintErrln("Cleaned. Instances launched from an image of this machine start afresh.")
		if spared != "" {
			cmd.PrintErrf("Later boots of %s itself run nothing and signal nothing.\n", spared)
		}
		if kept {
			cmd.PrintErrf("Kept %s, without which cfn-hup would run its post.add hooks here again. If the metadata holds secrets, stop cfn-hup and delete that folder.\n", cfnhup.StateDir)
		}
		return nil
	})
	return cmd
}
