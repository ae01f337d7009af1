package cli

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/liftoff/liftoff/internal/instance/assetstore"
	"github.com/liftoff/liftoff/internal/instance/host"
)

// newAssetCommand is called by built user data, so its name and arguments are as
// lasting as any public command's.
func newAssetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "asset DIGEST FILE [ARGUMENT...]",
		Short:   "Run the script that a part stands for",
		Example: `  liftoff asset DIGEST /var/lib/cloud/instance/scripts/01-install.sh`,
		Hidden:  true,
		Args:    cobra.MinimumNArgs(2),
		RunE: action(func(_ *cobra.Command, args []string) error {
			h, err := host.At("/")
			if err != nil {
				return err
			}
			if err := assetstore.Become(h, args[0], args[1]); err != nil {
				return err
			}
			if err = syscall.Exec(args[1], args[1:], os.Environ()); errors.Is(err, syscall.ENOENT) {
				err = errors.New("the program in its #! line does not exist")
			}
			return fmt.Errorf("the script could not start: %w", err)
		}),
	}
	cmd.Flags().SetInterspersed(false) // The arguments are the script's.
	return cmd
}
