package provider

import (
	"encoding/base64"
	"errors"
	"io"

	"github.com/hashicorp/terraform-plugin-framework/path"

	"github.com/liftoff/liftoff/internal/author/build"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/s3url"
)

// maxAssets bounds their bytes together, of which each plan and the state hold copies.
const maxAssets = 16 << 20

// asset has the arguments of an aws_s3_object.
type asset struct {
	Bucket        string `tfsdk:"bucket"`
	Key           string `tfsdk:"key"`
	ContentBase64 string `tfsdk:"content_base64"`
}

// readAssets gives each under its digest. Under any other name, Terraform could
// delete an object at one address just after writing it at another.
func readAssets(built build.Result) (map[string]asset, []problem) {
	assets := map[string]asset{}
	if len(built.Objects) == 0 {
		return assets, nil
	}
	refuse := func(broken rule.Rule, hint, format string, args ...any) (map[string]asset, []problem) {
		return nil, []problem{{broken.At(built.Spec.Positions.At("assets"), hint, format, args...), path.Empty()}}
	}
	var size int64
	for _, object := range built.Objects {
		size += object.Size
	}
	if size > maxAssets {
		return refuse(rule.InputLimit, "upload a large file with the source of an aws_s3_object, and list it under files by url and sha256",
			"the assets come to %d bytes, and at most %d MiB can pass through Terraform's state", size, maxAssets>>20)
	}
	prefix, err := s3url.Parse(built.Plan.Assets.Text)
	if err != nil {
		return refuse(rule.InvalidValue, "write s3://BUCKET/PREFIX", "assets is not a place in S3")
	}
	for _, object := range built.Objects {
		content, err := readObject(object)
		if err != nil {
			return refuse(rule.UnreadableFile, "let whatever writes the spec's files finish first", "cannot read an asset: %v", err)
		}
		assets[object.Name] = asset{prefix.Bucket, prefix.Folder() + object.Name, base64.StdEncoding.EncodeToString(content)}
	}
	return assets, nil
}

func readObject(object build.Object) ([]byte, error) {
	reader, err := object.Open()
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	content, err := io.ReadAll(io.LimitReader(reader, object.Size))
	if err == nil && plan.Digest(content) != object.Name {
		err = errors.New("it changed during the build")
	}
	return content, err
}
