package cli

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/liftoff/liftoff/internal/format/assets"
	"github.com/liftoff/liftoff/internal/format/s3url"
	"github.com/liftoff/liftoff/internal/rehearse"
)

// registerDownloads adds the flags that say what the guest has to fetch, and what it will find.
func (f *rehearseFlags) registerDownloads(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.withoutAgent, "without-agent", false, "boot an image with no agent, so that it is downloaded (default: if the user data has agent)")
	cmd.Flags().StringArrayVar(&f.objects, "s3", nil, "put a file in the stand-in for S3, as `URL=FILE` (repeatable)")
	agentsFlag(cmd, &f.config.Agents)
	assetsDirFlag(cmd, &f.config.Assets)
}

func (f *rehearseFlags) checkDownloads(cmd *cobra.Command) error {
	f.config.Progress = cmd.ErrOrStderr()
	if f.withoutAgent {
		f.config.Baking = rehearse.NeverBake
	} else if cmd.Flags().Changed("without-agent") {
		f.config.Baking = rehearse.Bake
	}
	f.config.Objects = map[s3url.Object][]byte{}
	for _, pair := range f.objects {
		// A key is likelier to hold a = than a file's name is.
		at := strings.LastIndexByte(pair, '=')
		object, err := s3url.Parse(pair[:max(at, 0)])
		if err != nil || object.Key == "" {
			return usageErrorf("--s3 takes s3://BUCKET/KEY=FILE, not %q", pair)
		}
		name := pair[at+1:]
		if info, err := os.Stat(name); err == nil && (!info.Mode().IsRegular() || info.Size() > assets.MaxBytes) {
			return usageErrorf("--s3: %s is not a file of at most %d MiB", name, assets.MaxBytes>>20)
		}
		if f.config.Objects[object], err = os.ReadFile(name); err != nil {
			return usageErrorf("--s3: cannot read %q: %w", name, withoutPath(err))
		}
	}
	return nil
}
