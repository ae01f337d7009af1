package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/instance/install"
)

func newInstallCommand() *cobra.Command {
	var replaceAll, replaceSignal bool
	cmd := &cobra.Command{
		Use:   "install",
		Short: "Put the agent on this system, or in an image",
		Long: `Copies this binary to /usr/bin/liftoff and enables liftoff.service for the next
boot. It starts nothing. It links cfn-signal, cfn-init, cfn-get-metadata and cfn-hup
in /opt/aws/bin and /usr/bin, unless AWS's own are there.

On a running instance it also marks that instance as adopted: no later boot of it
does first-boot work or signals. Instances launched from its image do.`,
		Example: "  sudo liftoff install\n  sudo liftoff install --root /mnt/image",
	}
	onHost(cmd, "install into the image mounted at `DIR`", func(cmd *cobra.Command, h host.Host) error {
		switch {
		case replaceAll:
			return setUp(cmd, h, install.Agent, install.Helpers...)
		case replaceSignal:
			return setUp(cmd, h, install.Agent, install.CFNSignal)
		}
		return setUp(cmd, h, install.Agent)
	})
	cmd.Flags().BoolVar(&replaceAll, "replace-cfn-helpers", false, "move AWS's four helpers aside, each to its name with .aws added")
	cmd.Flags().BoolVar(&replaceSignal, "replace-cfn-signal", false, "move only AWS's cfn-signal aside, to cfn-signal.aws")
	cmd.AddCommand(
		newPackageHook("after-unpack", "Finish a package's first installation", func(cmd *cobra.Command, h host.Host) error {
			return setUp(cmd, h, install.Enable)
		}),
		newPackageHook("before-removal", "Remove the links that no package owns", tearDown),
	)
	return cmd
}

// onHost makes cmd run on this machine, or on the one that --root names.
func onHost(cmd *cobra.Command, rootUsage string, run func(*cobra.Command, host.Host) error) {
	var root string
	rootFlag(cmd, &root, rootUsage)
	cmd.Args = cobra.NoArgs
	cmd.RunE = action(func(cmd *cobra.Command, _ []string) error {
		h, err := host.At(root)
		if err != nil {
			return err
		}
		return withRootHint(run(cmd, h))
	})
}

// newPackageHook returns a command for the scripts in packaging/nfpm.
func newPackageHook(name, short string, run func(*cobra.Command, host.Host) error) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Example: "  liftoff install " + name, Hidden: true}
	onHost(cmd, "the package is installed under `DIR`", run)
	return cmd
}

func setUp(cmd *cobra.Command, h host.Host, enable func(host.Host) error, replace ...string) error {
	// Adoption comes first: a reboot in between must not find only the unit.
	if install.Booted(h) {
		outcome, err := install.Adopt(cmd.Context(), h)
		if err != nil {
			return err
		}
		cmd.PrintErrln(outcome)
	}
	if err := enable(h); err != nil {
		return err
	}
	cmd.PrintErrf("Installed %s and enabled %s.\n", h.Path(install.Binary), install.Unit)
	notes, err := install.LinkHelpers(h, replace...)
	for _, note := range notes {
		cmd.PrintErrln(note)
	}
	return err
}

func tearDown(cmd *cobra.Command, h host.Host) error {
	if err := install.Disable(h); err != nil {
		return err
	}
	notes, err := install.UnlinkHelpers(h)
	for _, note := range notes {
		cmd.PrintErrln(note)
	}
	return err
}

// newBoothookCommand is called by built user data, so its name and argument are
// as lasting as any public command's.
func newBoothookCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "boothook FILE",
		Short:   "Start the agent for the plan in a boothook",
		Example: `  liftoff boothook "$0"`,
		Hidden:  true,
		Args:    cobra.ExactArgs(1),
		RunE: action(func(cmd *cobra.Command, args []string) error {
			boothook, err := os.ReadFile(args[0])
			if err != nil {
				return err
			}
			h, err := host.At("/")
			if err != nil {
				return err
			}
			return install.FromBoothook(cmd.Context(), h, os.Getenv("INSTANCE_ID"), boothook)
		}),
	}
}
