package cli

import (
	"github.com/spf13/cobra"
)

func newSignalCommand() *cobra.Command {
	var delivery deliveryFlags
	var outcome outcomeFlags
	cmd := &cobra.Command{
		Use:   "signal [flags] [HANDLE-URL]",
		Short: "Send one signal, as cfn-signal does",
		Long: `Tells a stack, a wait condition handle or an Auto Scaling launch hook how a script
ended, or several of them at once. With no destination, or half of one, it finds the
stack and resource from the instance's tags.

A stack that no longer waits is routine on every scale-out, and exits 0.`,
		Example: `  liftoff signal -e $? --stack web --resource WebGroup
  liftoff signal -e $? --reason 'no database' "$HANDLE_URL"
  liftoff signal -e $? --lifecycle-hook launching`,
		RunE: signalAction(func(cmd *cobra.Command, args []string) error {
			delivery.handles = append(delivery.handles, args...)
			courier, err := delivery.courier(cmd)
			if err != nil {
				return err
			}
			delivery.message.Status = outcome.status()
			return courier.send(cmd.Context(), delivery.message)
		}),
	}
	cmd.SetFlagErrorFunc(signalFlagError)
	cmd.Flags().SortFlags = false
	outcome.register(cmd.Flags())
	delivery.register(cmd.Flags(), "timeout")
	return cmd
}
