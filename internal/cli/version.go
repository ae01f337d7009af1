package cli

import (
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/liftoff/liftoff/internal/format/plan"
)

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Show the version, and the plan versions that it reads",
		Example: "  liftoff version",
		Args:    cobra.NoArgs,
		RunE: action(func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "liftoff %s\nreads plan versions up to %d\n", version(), plan.Version)
			return err
		}),
	}
}

// version is what the go command has recorded: a tag, or a commit and its time,
// with +dirty for uncommitted changes. No build flag can make it say otherwise.
func version() string {
	build, ok := debug.ReadBuildInfo()
	if !ok || !strings.HasPrefix(build.Main.Version, "v") {
		return "unknown (built without version control information)"
	}
	return build.Main.Version
}
