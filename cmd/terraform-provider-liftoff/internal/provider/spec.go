package provider

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	tfdiag "github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/build"
	"github.com/liftoff/liftoff/internal/author/spec"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/mime"
)

// inlineName is what findings call an inline spec.
const inlineName = "<spec>"

type specSource struct {
	spec    *spec.Spec
	at      path.Path
	folder  types.String
	baseDir types.String
	values  values
	// blocks come after the spec's own parts.
	blocks partList
}

// inlineSpecName has the folder in it, by which findings name the other files.
func (c config) inlineSpecName() string { return filepath.Join(c.Folder.ValueString(), inlineName) }

func (c config) inlineSpec(blocks partList) source {
	loaded := c.loaded
	if loaded == nil {
		loaded = spec.Load(c.inlineSpecName(), []byte(c.Spec.ValueString()))
	}
	return specSource{loaded, path.Root("spec"), c.Folder, c.BaseDir, newValues(c.Values, c.placed), blocks}
}

func (c config) specFromFile(blocks partList, diagnostics *tfdiag.Diagnostics) source {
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
	return specSource{spec.Load(name, data), at, types.StringValue(filepath.Dir(name)), c.BaseDir, newValues(c.Values, nil), blocks}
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

// open gives the folder that files may come from, and the spec's own within it.
func (s specSource) open() (root *os.Root, within string, problems []problem) {
	refuse := func(argument, hint string, err error) (*os.Root, string, []problem) {
		return nil, "", []problem{{rule.UnreadableFile.At(diag.Position{}, hint, "%v", err), path.Root(argument)}}
	}
	own := s.folder.ValueString()
	root, err := os.OpenRoot(own)
	if err != nil {
		return refuse("folder", "name a folder, such as path.module", err)
	} else if !isGiven(s.baseDir) {
		return root, ".", nil
	}
	root.Close()
	if within, err = spec.DirWithin(s.baseDir.ValueString(), own); err == nil {
		root, err = os.OpenRoot(s.baseDir.ValueString())
	}
	if err != nil {
		return refuse("base_dir", `name the spec's folder or one above it, such as "${path.module}/.."`,
			fmt.Errorf("base_dir %q does not hold the spec's folder, %q", s.baseDir.ValueString(), own))
	}
	return root, filepath.ToSlash(within), nil
}

func (s specSource) build(chosen settings) (outcome, []problem) {
	var folder fs.FS
	within := "."
	if isGiven(s.folder) {
		root, dir, problems := s.open()
		if root == nil {
			return outcome{}, problems
		}
		defer root.Close()
		folder, within = root.FS(), dir
	}
	whole, folder := s.blocks.after(s.spec.In(folder, within), folder)

	// What is found without the values can neither quote them nor be their fault.
	valueless, options := map[diag.Finding]bool{}, chosen.Options
	for _, finding := range build.Spec(whole, folder, options, build.Leave).Findings {
		valueless[finding] = true
	}
	options.Values = s.values.known
	built := build.Spec(whole, folder, options, build.Leave)
	problems := s.values.mismatches(built, s.at)
	if len(problems) > 0 || len(s.values.later) > 0 || s.values.unnamed || s.blocks.incomplete {
		built.UserData = nil
	}
	for _, finding := range s.blocks.withOrder(built.Findings, chosen) {
		p, counts := s.problem(finding, whole)
		if !counts {
			continue
		}
		if !valueless[finding] && !slices.Contains(s.blocks.order, finding) {
			p = s.values.blame(p, built.Refs)
		}
		problems = append(problems, s.values.hidePlaced(p))
	}
	o, more := newOutcome(built, chosen)
	problems = append(problems, more...)
	for i, p := range problems {
		if p.File == s.spec.Name && filepath.Base(p.File) == inlineName {
			problems[i].File = inlineName
		}
	}
	return o, problems
}

// problem puts a finding in Terraform's terms. It does not count if something unknown may mend it.
func (s specSource) problem(finding diag.Finding, whole *spec.Spec) (p problem, counts bool) {
	if _, inBlock := s.blocks.byFile[blockName(finding.File)]; inBlock {
		finding.File = blockName(finding.File)
		return s.blocks.locate(finding), !s.blocks.isOurDoing(finding)
	}
	p = newProblem(finding, s.at)
	p.Hint = strings.ReplaceAll(p.Hint, "--base-dir DIR", "base_dir")
	aboutTheWhole := p.Rule == rule.MissingCluster.ID || p.File == whole.Name && p.Rule != rule.UnreadableFile.ID && !slices.Contains(whole.Findings, finding)
	switch {
	case p.Rule == rule.UnusedSet.ID:
		return p, false // It is among the mismatches.
	case (s.folder.IsUnknown() || s.baseDir.IsUnknown()) && (p.Rule == rule.UnreadableFile.ID || p.Rule == rule.MissingCluster.ID):
		return p, false
	case s.blocks.incomplete && aboutTheWhole:
		return p, false
	case p.Rule == rule.UnreadableFile.ID && s.folder.IsNull():
		p.Hint = "set folder = path.module, or whichever folder holds the spec's files"
	}
	return p, true
}
