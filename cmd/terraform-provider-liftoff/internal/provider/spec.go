package provider

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	tfdiag "github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/build"
	"github.com/liftoff/liftoff/internal/author/lint"
	"github.com/liftoff/liftoff/internal/author/spec"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/mime"
)

// inlineName is what findings call an inline spec.
const inlineName = "<spec>"

type specSource struct {
	spec   *spec.Spec
	at     path.Path
	folder types.String
	values values
}

func (c config) inlineSpec() source {
	// Findings name the other files by the folder in the spec's name.
	loaded := spec.Load(filepath.Join(c.Folder.ValueString(), inlineName), []byte(c.Spec.ValueString()))
	return specSource{spec: loaded, at: path.Root("spec"), folder: c.Folder, values: newValues(c.Values)}
}

func (c config) specFromFile(diagnostics *tfdiag.Diagnostics) source {
	name, at := c.SpecFile.ValueString(), path.Root("spec_file")
	data, err := readSpec(name)
	if err != nil {
		hint := "start the path with ${path.module}/, as it is relative to the working directory"
		folder, base := filepath.Split(name)
		if meant := wording.File(os.DirFS(folder+"."), base); meant != "" && errors.Is(err, fs.ErrNotExist) {
			hint = fmt.Sprintf("did you mean %q?", folder+meant)
		}
		diagnostics.AddAttributeError(at, "Cannot read the spec", detail(err.Error(), hint))
	}
	return specSource{spec: spec.Load(name, data), at: at, folder: types.StringValue(filepath.Dir(name)), values: newValues(c.Values)}
}

func readSpec(name string) ([]byte, error) {
	// Opening a named pipe would wait for ever.
	switch info, err := os.Stat(name); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", name)
	case info.Size() > mime.MaxInput:
		return nil, fmt.Errorf("%s is larger than %d MiB", name, mime.MaxInput>>20)
	}
	return os.ReadFile(name)
}

func (s specSource) build(chosen settings) ([]byte, []problem) {
	var folder fs.FS
	if isGiven(s.folder) {
		root, err := os.OpenRoot(s.folder.ValueString())
		if err != nil {
			finding := rule.UnreadableFile.At(diag.Position{}, "name a folder, such as path.module", "%v", err)
			return nil, []problem{{finding, path.Root("folder")}}
		}
		defer root.Close()
		folder = root.FS()
	}
	// What is found without the values can neither quote them nor be their fault.
	valueless, options := map[diag.Finding]bool{}, chosen.buildOptions()
	for _, finding := range build.Spec(s.spec, folder, options, build.Leave).Findings {
		valueless[finding] = true
	}
	options.Set = s.values.known
	built := build.Spec(s.spec, folder, options, build.Leave)
	problems := s.values.mismatches(built, s.at)
	if len(problems) > 0 || len(s.values.later) > 0 || s.values.unnamed {
		built.UserData = nil
	}
	for _, finding := range lint.Sort(built.Findings) {
		p := newProblem(finding, s.at)
		switch {
		case p.Rule == rule.UnusedSet.ID:
			continue // It is among the mismatches.
		case s.folder.IsUnknown() && (p.Rule == rule.UnreadableFile.ID || p.Rule == rule.MissingCluster.ID):
			continue // Its files may mend it.
		case p.Rule == rule.UnreadableFile.ID && s.folder.IsNull():
			p.Hint = "set folder = path.module, or whichever folder holds the spec's files"
		case !valueless[finding]:
			p = s.values.blame(p, built.Refs)
		}
		problems = append(problems, p)
	}
	for i, p := range problems {
		if p.File == s.spec.Name && filepath.Base(p.File) == inlineName {
			problems[i].File = inlineName
		}
	}
	return built.UserData, problems
}
