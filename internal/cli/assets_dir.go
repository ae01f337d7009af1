package cli

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/liftoff/liftoff/internal/format/assets"
)

// assetsDirFlag adds --assets-dir to a command that reads user data. It may be given
// more than once, as for the two sides of a diff.
func assetsDirFlag(cmd *cobra.Command, source *assets.Source) {
	cmd.Flags().Func("assets-dir", "see through a stub to its objects in `DIR`, as build wrote them (repeatable)", func(dir string) error {
		folder := assets.InFolder(os.DirFS(dir))
		*source = source.Or(func(digest string) (io.ReadCloser, error) {
			if _, err := os.Stat(dir); err != nil {
				// Not wrapped, or it would pass for one missing object.
				return nil, fmt.Errorf("--assets-dir %s: %s", dir, withoutPath(err).Error())
			}
			return folder(digest)
		})
		return nil
	})
}
