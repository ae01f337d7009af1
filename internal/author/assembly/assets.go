package assembly

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/format/assets"
)

// maxFolderDepth ends a link that leads back into its own folder.
const maxFolderDepth = 32

// Asset is a file that cdk deploy uploads before it deploys a stack.
type Asset struct {
	// Bucket and Key may have ${AWS::AccountId}, ${AWS::Region} and ${AWS::Partition} in them.
	Bucket, Key string
	// Path is its place in the assembly. That of a Zipped one is a folder.
	Path   string
	Zipped bool
}

// assetManifest is the file that lists a stack's assets.
type assetManifest struct {
	Files map[string]struct {
		Source struct {
			Path      string `json:"path"`
			Packaging string `json:"packaging"`
		} `json:"source"`
		Destinations map[string]struct {
			Bucket string `json:"bucketName"`
			Key    string `json:"objectKey"`
		} `json:"destinations"`
	} `json:"files"`
}

func (m assetManifest) list(dir string) (all []Asset) {
	for _, hash := range slices.Sorted(maps.Keys(m.Files)) {
		file := m.Files[hash]
		place := file.Source.Path
		if !path.IsAbs(place) {
			place = path.Join(dir, place)
		}
		for _, id := range slices.Sorted(maps.Keys(file.Destinations)) {
			to := file.Destinations[id]
			all = append(all, Asset{Bucket: to.Bucket, Key: to.Key, Path: place, Zipped: file.Source.Packaging == "zip"})
		}
	}
	return all
}

func (m assetManifest) nestedTemplates() (files []string) {
	for _, hash := range slices.Sorted(maps.Keys(m.Files)) {
		if file := m.Files[hash].Source.Path; strings.HasSuffix(file, ".nested.template.json") {
			files = append(files, file)
		}
	}
	return files
}

// Read gives what would be uploaded. A zip has the same files as the CDK's, but not the same bytes.
func (a Asset) Read(folder fs.FS) ([]byte, error) {
	if !fs.ValidPath(a.Path) {
		return nil, fmt.Errorf("%s is outside the assembly: synthesize without --no-staging", a.Path)
	}
	var out bytes.Buffer
	c := copier{folder: folder, room: assets.MaxBytes}
	if !a.Zipped {
		err := c.file(&out, a.Path)
		return out.Bytes(), err
	}
	archive := zip.NewWriter(&out)
	err := errors.Join(c.zip(archive, a.Path, "."), archive.Close())
	return out.Bytes(), err
}

type copier struct {
	folder fs.FS
	room   int64
}

func (c *copier) file(to io.Writer, name string) error {
	info, err := fs.Stat(c.folder, name)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a file", name)
	}
	if c.room -= info.Size(); c.room < 0 {
		return fmt.Errorf("%s takes the asset past %d MiB", name, assets.MaxBytes>>20)
	}
	data, err := fs.ReadFile(c.folder, name)
	if err == nil {
		_, err = to.Write(data)
	}
	return err
}

// zip follows links, as the CDK does.
func (c *copier) zip(archive *zip.Writer, root, name string) error {
	place := path.Join(root, name)
	info, err := fs.Stat(c.folder, place)
	switch {
	case err != nil:
		return err
	case strings.Count(name, "/") > maxFolderDepth:
		return fmt.Errorf("%s has folders more than %d deep", root, maxFolderDepth)
	case !info.IsDir():
		header := &zip.FileHeader{Name: name}
		header.SetMode(info.Mode())
		entry, err := archive.CreateHeader(header)
		if err != nil {
			return err
		}
		return c.file(entry, place)
	}
	entries, err := fs.ReadDir(c.folder, place)
	for _, entry := range entries {
		if err == nil {
			err = c.zip(archive, root, path.Join(name, entry.Name()))
		}
	}
	return err
}
