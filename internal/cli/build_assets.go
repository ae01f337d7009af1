package cli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/liftoff/liftoff/internal/author/build"
	"github.com/liftoff/liftoff/internal/base/printable"
	"github.com/liftoff/liftoff/internal/format/s3url"
)

func (f *buildFlags) registerAssets(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.options.Assets, "assets", "", "move files, scripts and the plan to objects below `s3://BUCKET/PREFIX`, and upload them")
	cmd.Flags().StringVar(&f.assetsDir, "assets-dir", "", "write those objects into `DIR` instead, and use no network")
}

// storeAssets comes before the user data is written, which is of no use without them.
func (f *buildFlags) storeAssets(cmd *cobra.Command, built build.Result) error {
	place := built.Plan.Assets
	switch {
	case !place.IsSet() && f.assetsDir != "":
		return usageErrorf("--assets-dir needs to know where instances will find the objects: pass --assets s3://BUCKET/PREFIX, or set assets in the spec")
	case !place.IsSet():
		return nil
	case f.assetsDir != "":
		return writeAssets(cmd, f.assetsDir, built)
	case place.Ref != "":
		return usageErrorf("cannot upload the assets, since only CloudFormation will know where %s is\n"+
			"  hint: fill it with --set, or pass --assets-dir DIR and copy that folder there before you deploy", printable.Line(place.Ref))
	}
	prefix, err := s3url.Parse(place.Text)
	if err != nil {
		return err
	}
	uploader, err := newUploader(cmd)
	if err != nil {
		return err
	}
	for _, object := range built.Objects {
		if err := uploader.upload(s3url.Object{Bucket: prefix.Bucket, Key: prefix.Folder() + object.Name}, object.Size, object.Open); err != nil {
			return err
		}
	}
	return nil
}

// isInsideAny takes a path that need not exist yet.
func isInsideAny(path string, folders []string) bool {
	for at, _ := filepath.Abs(path); at != filepath.Dir(at); at = filepath.Dir(at) {
		if above, err := os.Stat(at); err == nil && slices.ContainsFunc(folders, func(folder string) bool {
			info, err := os.Stat(folder)
			return err == nil && os.SameFile(info, above)
		}) {
			return true
		}
	}
	return false
}

// writeAssets leaves older objects there: older user data still needs them.
func writeAssets(cmd *cobra.Command, dir string, built build.Result) error {
	if isInsideAny(dir, built.Packed) {
		return usageErrorf("--assets-dir %s is inside a folder that the spec copies, so the next build would pack it: write them elsewhere", dir)
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return fmt.Errorf("cannot write the assets to %s: %w", dir, withoutPath(err))
	}
	var size int64
	for _, object := range built.Objects {
		if err := writeAsset(dir, object); err != nil {
			return fmt.Errorf("cannot write the assets to %s: %w", dir, withoutPath(err))
		}
		size += object.Size
	}
	cmd.PrintErrf("wrote the assets to %s (%s)\n", printable.Line(dir), roundedSize(size))
	return nil
}

// writeAsset gives a file its name only once it is whole.
func writeAsset(dir string, object build.Object) error {
	content, err := object.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	file, err := os.CreateTemp(dir, ".partial")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = io.Copy(file, content)
	if unclosed := file.Close(); err == nil {
		err = unclosed
	}
	if err == nil {
		err = os.Chmod(file.Name(), 0o644)
	}
	if err != nil {
		return err
	}
	return os.Rename(file.Name(), filepath.Join(dir, object.Name))
}
