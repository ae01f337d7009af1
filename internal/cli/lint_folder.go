package cli

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/assembly"
	"github.com/liftoff/liftoff/internal/author/build"
	"github.com/liftoff/liftoff/internal/author/filekind"
	"github.com/liftoff/liftoff/internal/cli/folder"
	"github.com/liftoff/liftoff/internal/format/rule"
)

// survey is what a folder has, before its files are looked into.
type survey struct {
	// inputs have no data yet.
	inputs []lintInput
	// uses has the files that Terraform's source gives as user data.
	uses     map[string]filekind.TerraformUse
	findings diag.Findings
}

// lintFolder checks each file below root that holds user data, and gives the number of those.
func (f *lintFlags) lintFolder(root string) (results []linted, checked int) {
	s := survey{uses: map[string]filekind.TerraformUse{}}
	folder.Walk(root, folder.Visitor{Enter: s.enter, File: s.add, Fail: func(dir string, err error) {
		s.findings = append(s.findings, cannotLookInto(dir, err))
	}})
	results = make([]linted, len(s.inputs))
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for i, input := range s.inputs {
		workers.Go(func() error {
			use, used := s.uses[input.Name]
			input.rendered = use.Rendered
			results[i] = f.lintFound(root, input, used || input.constructs != nil)
			return nil
		})
	}
	_ = workers.Wait() // A worker's trouble is a finding.
	for _, result := range results {
		if result.file.Name != "" {
			checked++
		}
	}
	if checked == 0 {
		s.findings = append(s.findings, rule.NoUserData.At(diag.Position{File: root},
			"name the file itself if it is a plain script, or if .gitignore excludes it", "no file in this folder is known to hold user data"))
	}
	return append(withoutListed(results), linted{findings: rule.Without(s.findings, f.options.Allow)}), checked
}

// enter takes an assembly by its manifest, and so leaves out its assets and stale templates.
func (s *survey) enter(dir string) bool {
	if !assembly.Is(os.DirFS(dir)) {
		return true
	}
	templates, err := assembly.Read(os.DirFS(dir))
	if err != nil {
		at := diag.Position{File: filepath.Join(dir, assembly.Manifest)}
		s.findings = append(s.findings, rule.UnreadableFile.At(at, "run cdk synth again", "cannot read the CDK's output: %v", err))
	}
	for _, template := range templates {
		s.inputs = append(s.inputs, lintInput{File: build.File{Name: filepath.Join(dir, template.File)}, constructs: template.Paths})
	}
	return false
}

func (s *survey) add(name string) {
	switch ending := filepath.Ext(name); {
	case ending == ".tf", ending == ".tofu":
		s.addTerraform(name)
	case filepath.Base(name) == "cdk.json":
		s.noteUnread(diag.Position{File: name})
	default:
		s.inputs = append(s.inputs, lintInput{File: build.File{Name: name}})
	}
}

func (s *survey) addTerraform(name string) {
	source, err := readBuildInput(nil, name)
	if err != nil {
		s.findings = append(s.findings, cannotLookInto(name, err))
	}
	noted := false
	for _, use := range filekind.TerraformUses(source.Data) {
		if use.File != "" {
			s.uses[filepath.Join(filepath.Dir(name), use.File)] = use
		} else if !noted {
			noted = true
			s.noteUnread(diag.Position{File: name, Line: use.Line})
		}
	}
}

// noteUnread keeps a quiet run from being taken for a check of what the file makes.
func (s *survey) noteUnread(at diag.Position) {
	kind, _ := filekind.UnreadKind(at.File, nil)
	note := unreadKind(at, kind)
	note.Severity = diag.Note
	s.findings = append(s.findings, note)
}

func cannotLookInto(name string, err error) diag.Finding {
	return rule.UnreadableFile.AsWarning().At(diag.Position{File: name}, "make it readable, or list it in .gitignore", "cannot look for user data in it: %v", withoutPath(err))
}

// lintFound gives a result with no file for one that holds no user data.
func (f *lintFlags) lintFound(root string, input lintInput, sure bool) linted {
	// The folder's own name is a sign too, and those above it are not.
	within, _ := filepath.Rel(filepath.Dir(filepath.Clean(root)), input.Name)
	if within == "" {
		within = input.Name
	}
	if !sure {
		head, err := readHead(input.Name)
		if err != nil {
			return linted{findings: rule.Without(diag.Findings{cannotLookInto(input.Name, err)}, f.options.Allow)}
		}
		if !filekind.MayHold(within, head) {
			return linted{}
		}
	}
	file, err := readBuildInput(nil, input.Name)
	if err == nil && !sure && !filekind.Holds(within, file.Data) {
		return linted{}
	}
	var problems diag.Findings
	input.File, problems = prepareInput(file, err)
	return f.lintFile(input, problems)
}

func readHead(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	head := make([]byte, filekind.Head)
	n, err := io.ReadFull(file, head)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = nil
	}
	return head[:n], err
}

// withoutListed drops each file that a spec reads, since it was checked as that spec uses it.
// Only a spec that nothing extends counts, so specs that extend each other are still reported.
func withoutListed(results []linted) []linted {
	listedBy := func(counts func(linted) bool) map[string]bool {
		listed := map[string]bool{}
		for _, result := range results {
			if counts(result) {
				for _, name := range result.listed {
					listed[absolute(name)] = true
				}
			}
		}
		return listed
	}
	byAny := listedBy(func(linted) bool { return true })
	covered := listedBy(func(result linted) bool { return len(result.listed) > 0 && !byAny[absolute(result.file.Name)] })
	return slices.DeleteFunc(results, func(result linted) bool { return len(result.findings) == 0 || covered[absolute(result.file.Name)] })
}

func absolute(name string) string {
	if whole, err := filepath.Abs(name); err == nil {
		return whole
	}
	return name
}
