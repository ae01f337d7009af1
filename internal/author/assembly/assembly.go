// Package assembly reads a cloud assembly, the folder that cdk synth writes, and words
// the findings about its templates for someone who wrote the app and not them.
package assembly

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/base/textfile"
)

// Manifest is the file that lists what an assembly holds.
const Manifest = "manifest.json"

// The limits of one JSON file, and of stages within stages.
const (
	maxBytes = 64 << 20
	maxDepth = 16
)

// Template is that of a stack or a nested stack.
type Template struct {
	// File is its path in the assembly.
	File string
	// Paths has the construct of each logical id, as far as the assembly says.
	Paths map[string]string
	// Assets are those of its stack, and of the stacks nested in that.
	Assets []Asset
	// Account and Region are empty where the stack can be deployed to any.
	Account, Region string
}

// Is reports whether a folder is an assembly, by the file in which the CDK marks its version.
func Is(folder fs.FS) bool {
	info, err := fs.Stat(folder, "cdk.out")
	return err == nil && info.Mode().IsRegular()
}

type artifact struct {
	Type        string `json:"type"`
	Environment string `json:"environment"`
	Properties  struct {
		TemplateFile  string `json:"templateFile"`
		DirectoryName string `json:"directoryName"`
		File          string `json:"file"`
	} `json:"properties"`
	Dependencies []string `json:"dependencies"`
	// Newer versions of the CDK keep the metadata in a file of its own.
	Metadata     metadata `json:"metadata"`
	MetadataFile string   `json:"additionalMetadataFile"`
}

// metadata is by construct path.
type metadata map[string][]struct {
	Type string          `json:"type"`
	Data json.RawMessage `json:"data"`
}

// Read lists the templates of the last synthesis, with those of its stages. The CDK
// leaves earlier ones lying in the folder. With an error, the list is what could be read.
func Read(folder fs.FS) ([]Template, error) {
	r := reader{folder: folder, seen: map[string]bool{}}
	r.assembly(".", 0)
	return r.templates, r.err
}

type reader struct {
	folder fs.FS
	// seen keeps a file that is listed many times from being read as often.
	seen      map[string]bool
	templates []Template
	err       error
}

func (r *reader) assembly(dir string, depth int) {
	if depth > maxDepth {
		r.fail(dir, fmt.Errorf("stages are nested more than %d deep", maxDepth))
		return
	}
	var manifest struct {
		Artifacts map[string]artifact `json:"artifacts"`
	}
	r.decode(path.Join(dir, Manifest), &manifest)
	for _, id := range slices.Sorted(maps.Keys(manifest.Artifacts)) {
		switch a := manifest.Artifacts[id]; a.Type {
		case "cdk:cloud-assembly":
			r.assembly(path.Join(dir, a.Properties.DirectoryName), depth+1)
		case "aws:cloudformation:stack":
			r.stack(dir, a, manifest.Artifacts)
		}
	}
}

func (r *reader) stack(dir string, stack artifact, artifacts map[string]artifact) {
	if stack.MetadataFile != "" {
		r.decode(path.Join(dir, stack.MetadataFile), &stack.Metadata)
	}
	template := Template{Paths: stack.Metadata.paths()}
	// The CDK writes aws://unknown-account/unknown-region for a stack that names neither.
	environment := strings.NewReplacer("aws://", "", "unknown-account", "", "unknown-region", "").Replace(stack.Environment)
	template.Account, template.Region, _ = strings.Cut(environment, "/")
	files := []string{stack.Properties.TemplateFile}
	for _, id := range stack.Dependencies {
		if artifacts[id].Type == "cdk:asset-manifest" {
			var manifest assetManifest
			r.decode(path.Join(dir, artifacts[id].Properties.File), &manifest)
			template.Assets, files = append(template.Assets, manifest.list(dir)...), append(files, manifest.nestedTemplates()...)
		}
	}
	for _, file := range files {
		if template.File = path.Join(dir, file); r.isNew(template.File) {
			r.templates = append(r.templates, template)
		}
	}
}

// paths leaves out an id that two constructs have, as they may in a stack and one nested in it.
func (m metadata) paths() map[string]string {
	paths := map[string]string{}
	for construct, entries := range m {
		for _, entry := range entries {
			var id string
			if entry.Type != "aws:cdk:logicalId" || json.Unmarshal(entry.Data, &id) != nil {
				continue
			}
			if _, taken := paths[id]; taken {
				paths[id] = ""
			} else {
				paths[id] = strings.TrimPrefix(construct, "/")
			}
		}
	}
	return paths
}

// isNew is true once for each regular file of the assembly.
func (r *reader) isNew(file string) bool {
	if r.seen[file] {
		return false
	}
	r.seen[file] = true
	info, err := fs.Stat(r.folder, file)
	switch {
	case !fs.ValidPath(file):
		r.fail(file, errors.New("it is outside the folder"))
	case err != nil:
		r.fail(file, err)
	case !info.Mode().IsRegular():
		r.fail(file, errors.New("it is not a file"))
	case info.Size() > maxBytes:
		r.fail(file, fmt.Errorf("it is larger than %d MiB", maxBytes>>20))
	default:
		return true
	}
	return false
}

func (r *reader) decode(file string, into any) {
	if !r.isNew(file) {
		return
	}
	data, err := fs.ReadFile(r.folder, file)
	if err == nil {
		err = json.Unmarshal(textfile.Decode(data), into)
	}
	if err != nil {
		r.fail(file, err)
	}
}

// fail keeps the first error.
func (r *reader) fail(file string, err error) {
	if inner, wraps := errors.AsType[*fs.PathError](err); wraps {
		err = inner.Err
	}
	if r.err == nil {
		r.err = fmt.Errorf("%s: %w", file, err)
	}
}
