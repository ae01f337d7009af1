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

	"github.com/liftoff/liftoff/compose"
	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/lint"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/mime"
)

// inlineName is what findings call an inline spec.
const inlineName = "<spec>"

type spec struct {
	file   compose.File
	at     path.Path
	folder types.String
	values values
}

func (c config) inlineSpec() source {
	// Findings name the other files by the folder in the spec's name.
	file := compose.File{Name: filepath.Join(c.Folder.ValueString(), inlineName), Data: []byte(c.Spec.ValueString())}
	return spec{file: file, at: path.Root("spec"), folder: c.Folder, values: newValues(c.Values)}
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
	return spec{file: compose.File{Name: name, Data: data}, at: at, folder: types.StringValue(filepath.Dir(name)), values: newValues(c.Values)}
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

func (s spec) build(chosen settings) ([]byte, []problem) {
	var folder fs.FS
	if isGiven(s.folder) {
		root, err := os.OpenRoot(s.folder.ValueString())
		if err != nil {
			finding := diag.Finding{Rule: ruleUnreadableFile, Severity: diag.Error, Message: err.Error(), Hint: "name a folder, such as path.module"}
			return nil, []problem{{finding, path.Root("folder")}}
		}
		defer root.Close()
		folder = root.FS()
	}
	// What is found without the values can neither quote them nor be their fault.
	valueless := map[diag.Finding]bool{}
	for _, finding := range compose.Check(s.file, folder, chosen.Options) {
		valueless[finding] = true
	}
	built, findings := s.values.fill(s.file, folder, chosen.Options)
	refs := refsIn(s.file)
	var problems []problem
	for _, finding := range lint.Sort(findings) {
		p := newProblem(finding, s.at, chosen)
		switch {
		case s.folder.IsUnknown() && (p.Rule == ruleUnreadableFile || p.Rule == ruleMissingCluster):
			continue // Its files may mend it.
		case p.Rule == ruleUnreadableFile && s.folder.IsNull():
			p.Hint = "set folder = path.module, or whichever folder holds the spec's files"
		case !valueless[finding]:
			p = s.values.blame(p, refs)
		}
		if p.File == s.file.Name && filepath.Base(p.File) == inlineName {
			p.File = inlineName
		}
		problems = append(problems, p)
	}
	return built, problems
}
