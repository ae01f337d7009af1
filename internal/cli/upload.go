package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
	"github.com/liftoff/liftoff/internal/base/printable"
	"github.com/liftoff/liftoff/internal/format/s3url"
)

// uploader stores objects with the user's own credentials, and tells of each on standard error.
type uploader struct {
	cmd    *cobra.Command
	client *awsapi.Client
}

func newUploader(cmd *cobra.Command) (*uploader, error) {
	client, err := deskClient(cmd, "", false)
	return &uploader{cmd, client}, err
}

// upload skips an object that is there already. open must give the same bytes at each call.
func (u *uploader) upload(object s3url.Object, size int64, open func() (io.ReadCloser, error)) error {
	upload := awsapi.Upload{Object: object, Open: open}
	name := fmt.Sprintf("%s (%s)", printable.Line(object.String()), roundedSize(size))
	wipe := ""
	if isTerminal(u.cmd.ErrOrStderr()) {
		wipe = wipeLine
		upload.Progress = func(sent, size int64) {
			u.cmd.PrintErrf("%suploading: %d%% of %s", wipe, 100*sent/size, roundedSize(size))
		}
	}
	sent, err := u.client.Upload(u.cmd.Context(), upload)
	u.cmd.PrintErr(wipe)
	switch {
	case err != nil:
		return fmt.Errorf("cannot upload %s: %w", object, err)
	case sent:
		u.cmd.PrintErrln("uploaded", name)
	default:
		u.cmd.PrintErrln("already there:", name)
	}
	return nil
}

func roundedSize(bytes int64) string {
	if bytes < 1e6 {
		return fmt.Sprintf("%.1f kB", float64(bytes)/1e3)
	}
	return fmt.Sprintf("%.1f MB", float64(bytes)/1e6)
}
