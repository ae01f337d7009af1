package cli

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/liftoff/liftoff/internal/base/printable"
	"github.com/liftoff/liftoff/internal/instance/cfnhup"
)

func newCFNHupCommand() *cobra.Command {
	options := cfnhup.Options{ReadCredentials: readCredentialFile}
	cmd := &cobra.Command{
		Use:   "cfn-hup",
		Short: "Run hooks when a resource's metadata changes, as AWS's cfn-hup does",
		Long: `It reads cfn-hup.conf, hooks.conf and hooks.d once, and then polls CloudFormation.
It goes into the background, unless systemd runs it as a service's main process.
SIGUSR1 makes it poll now, and SIGTERM stops it. Its log is /var/log/cfn-hup.log.`,
		Example: "  liftoff cfn-hup --no-daemon\n  kill -USR1 \"$(cat /var/run/cfn-hup.pid)\"",
		RunE: action(func(cmd *cobra.Command, _ []string) error {
			options.Stderr = cmd.ErrOrStderr()
			if err := cfnhup.Run(cmd.Context(), options); err != nil {
				cmd.PrintErrln("Error:", printable.Text(withRootHint(err).Error()))
				return exitWith(exitFailed)
			}
			return nil
		}),
	}
	flags := cmd.Flags()
	flags.StringVarP(&options.ConfigDir, "config", "c", "", "read the configuration from `DIR` (default /etc/cfn)")
	flags.BoolVar(&options.NoDaemon, "no-daemon", false, "poll once, and exit")
	flags.BoolVarP(&options.Verbose, "verbose", "v", false, "log at the level DEBUG")
	flags.StringVar((*string)(&options.Stage), "stage", "", "the job of a process that cfn-hup has started")
	flags.Lookup("stage").Hidden = true
	rootFlag(cmd, &options.Root, "keep state and logs in `DIR` (a trial, not a sandbox)")
	// Any start of one of AWS's flags stands for it.
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, given string) pflag.NormalizedName {
		for _, name := range []string{"config", "no-daemon", "verbose", "help"} {
			if strings.HasPrefix(name, given) {
				given = name
			}
		}
		return pflag.NormalizedName(given)
	})
	cmd.SetFlagErrorFunc(helperUsageError)
	return cmd
}
