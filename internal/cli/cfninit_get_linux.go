package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/liftoff/liftoff/internal/instance/cfninit"
)

func newCFNGetMetadataCommand() *cobra.Command {
	var f metadataFlags
	var key string
	cmd := &cobra.Command{
		Use:   "cfn-get-metadata [flags]",
		Short: "Print a resource's metadata, as AWS's cfn-get-metadata does",
		Long: `This prints the Metadata of a resource in a CloudFormation stack, or one value in it.
Text is printed as it is, and anything else as JSON. In the instance's own stack
it needs no IAM role. liftoff is this command when it is called cfn-get-metadata.`,
		Example: "  liftoff cfn-get-metadata --stack web --resource Server --key App.Version",
		RunE: action(func(cmd *cobra.Command, _ []string) error {
			logs, err := f.openLogs()
			if err != nil {
				return err
			}
			defer logs.close()
			value, err := f.fetch(cmd.Context(), logs)
			if err == nil {
				value, err = cfninit.Lookup(value, key)
			}
			if err != nil {
				return logs.fail(cmd, err)
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s\n", value)
			return err
		}),
	}
	cmd.Flags().StringVarP(&key, "key", "k", "", "print only the value at this dotted `PATH`, in which \\. is a dot in a key")
	f.register(cmd)
	return cmd
}
