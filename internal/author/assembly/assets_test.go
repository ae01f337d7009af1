package assembly_test

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/liftoff/liftoff/internal/author/assembly"
)

func staged() fstest.MapFS {
	return fstest.MapFS{
		"manifest.json": {Data: []byte(`{"artifacts": {"Prod": {"type": "cdk:cloud-assembly", "properties": {"directoryName": "prod"}}}}`)},
		"prod/manifest.json": {Data: []byte(`{"artifacts": {
			"Web": {"type": "aws:cloudformation:stack", "environment": "aws://unknown-account/eu-west-1", "properties": {"templateFile": "Web.json"}, "dependencies": ["Files"]},
			"Files": {"type": "cdk:asset-manifest", "properties": {"file": "files.json"}}}}`)},
		"prod/files.json": {Data: []byte(`{"files": {
			"a": {"source": {"path": "../asset.a.sh", "packaging": "file"}, "destinations": {"x": {"bucketName": "store", "objectKey": "a.sh"}}},
			"b": {"source": {"path": "../asset.b", "packaging": "zip"}, "destinations": {"x": {"bucketName": "store", "objectKey": "b.zip"}}}}}`)},
		"prod/Web.json":   {},
		"asset.a.sh":      {Data: []byte("echo a")},
		"asset.b/bin/run": {Data: []byte("echo b"), Mode: 0o755},
		"asset.b/link":    {Data: []byte("bin/run"), Mode: fs.ModeSymlink},
		"loop/again":      {Data: []byte("."), Mode: fs.ModeSymlink},
		"pipe":            {Mode: fs.ModeNamedPipe},
	}
}

func TestAssetsOfAStage(t *testing.T) {
	stacks, err := assembly.Read(staged())
	want := []assembly.Asset{{Bucket: "store", Key: "a.sh", Path: "asset.a.sh"}, {Bucket: "store", Key: "b.zip", Path: "asset.b", Zipped: true}}
	if err != nil || len(stacks) != 1 || !slices.Equal(stacks[0].Assets, want) || stacks[0].Account != "" || stacks[0].Region != "eu-west-1" {
		t.Fatalf("got %+v, %v", stacks, err)
	}
	if data, err := want[0].Read(staged()); string(data) != "echo a" || err != nil {
		t.Errorf("the file is %q (%v)", data, err)
	}
	data, err := want[1].Read(staged())
	if err != nil {
		t.Fatal(err)
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil || len(archive.File) != 2 {
		t.Fatalf("the zip is %v (%v)", archive, err)
	}
	for _, file := range archive.File {
		if text, err := fs.ReadFile(archive, file.Name); string(text) != "echo b" || file.Mode() != 0o755 {
			t.Errorf("%s is %q, %v (%v)", file.Name, text, file.Mode(), err)
		}
	}
}

func TestAssetsThatCannotBeRead(t *testing.T) {
	for want, asset := range map[string]assembly.Asset{
		"--no-staging":   {Path: "/home/app/site"},
		"outside":        {Path: "../site"},
		"does not exist": {Path: "gone"},
		"not a file":     {Path: "pipe"},
		"deep":           {Path: "loop", Zipped: true},
	} {
		if _, err := asset.Read(staged()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", asset.Path, err, want)
		}
	}
}
