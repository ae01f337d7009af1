package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/liftoff/liftoff/internal/format/assets"
)

// assetsDirFlag adds --assets-dir to a command that reads user data. It may be given
// more than once, as for the two sides of a diff.
func assetsDirFlag(cmd *cobra.Command, source *assets.Source) {
	cmd.Flags().Func("assets-dir", "see through a stub to its objects in `DIR`, as build wrote them (repeatable)", func(dir string) error {
		if info, err := os.Stat(dir); err != nil {
			return withoutPath(err)
		} else if !info.IsDir() {
			return fmt.Errorf("%s is not a folder", dir)
		}
		*source = source.Or(assets.InFolder(os.DirFS(dir)))
		return nil
	})
}
