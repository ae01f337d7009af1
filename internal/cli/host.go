package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"
)

// rootFlag adds --root. An unset shell variable must not make it mean this machine.
func rootFlag(cmd *cobra.Command, root *string, usage string) {
	cmd.Flags().Func("root", usage, func(value string) error {
		if info, err := os.Stat(value); err != nil || !info.IsDir() {
			return errors.New("it is not a folder")
		}
		*root = value
		return nil
	})
}

func withRootHint(err error) error {
	if errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("%w (run this as root)", err)
	}
	return err
}
