package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/liftoff/liftoff/schema"
)

func newSchemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of a spec",
		Long: `Print the JSON Schema of a spec, for completion and checks in an editor.

Save it beside the spec, and start the spec with this line:
  # yaml-language-server: $schema=liftoff.schema.json`,
		Example: "  liftoff schema > liftoff.schema.json",
		Args:    cobra.NoArgs,
		RunE: action(func(cmd *cobra.Command, _ []string) error {
			_, err := io.WriteString(cmd.OutOrStdout(), schema.JSON())
			return err
		}),
	}
}
