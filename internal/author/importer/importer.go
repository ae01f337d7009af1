// Package importer turns user data, alone or with the template round it, into a spec and plain files.
// What it cannot translate it keeps, and reports at its line.
package importer

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"testing/fstest"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/build"
	"github.com/liftoff/liftoff/internal/author/filekind"
	"github.com/liftoff/liftoff/internal/author/importer/initspec"
	"github.com/liftoff/liftoff/internal/author/inspect"
	"github.com/liftoff/liftoff/internal/author/nodeconfig"
	"github.com/liftoff/liftoff/internal/author/spec"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/selfsignal"
	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

// Options say what to import, and how.
type Options struct {
	// Resource is the logical id of what has the user data, launches it or waits for it.
	// It may be empty if the template has only one user data.
	Resource string
	// KeepInit leaves Init metadata in the template, for a step to run.
	KeepInit bool
	// Locked says that a lock is at hand, so that the spec can name its agent.
	Locked bool
	Launch nodeconfig.Launch
}

// Result is an imported spec.
type Result struct {
	// Files has the spec last.
	Files []inspect.File
	// Changes tell what was removed or moved, and Findings what is left for a person to do. Both are in the order of the input.
	Changes  []Change
	Findings diag.Findings
	// Faults are the errors that keep the spec from building. They point into Files.
	Faults diag.Findings

	// Launcher is the logical id that a build must be told, if the signal does not say where the user data goes.
	Launcher string
	// NeedsAgent says that the spec has a plan and names no agent, and NeedsRole that the plan calls AWS.
	NeedsAgent, NeedsRole bool
}

// Change is one thing that was done to a line of the input.
type Change struct {
	At   diag.Position
	Text string
}

// ChoiceError says that Options.Resource is missing or wrong.
type ChoiceError struct{ Message string }

func (e *ChoiceError) Error() string { return e.Message }

var errWindows = errors.New("it is user data for Windows, and liftoff boots only Linux")

// Import reads a template or user data. It gives no files if the findings have an error.
func Import(name string, data []byte, options Options) (Result, error) {
	from, findings, err := readSource(name, data, options.Resource)
	if err != nil || findings.HasErrors() {
		return Result{Findings: findings}, err
	}
	options.Launch = from.launch(options.Launch)
	first := &importer{Options: options, source: from}
	result, err := first.run()
	if err == nil && first.keepsSignal {
		// The agent sends nothing while the boot has a signal of its own, so a removed one would be lost.
		// Nor is the agent sure to be there, to stand in for cfn-signal.
		first = &importer{Options: options, source: from, keepAllSignals: true}
		result, err = first.run()
	}
	tooLarge := slices.ContainsFunc(result.Faults, func(f diag.Finding) bool { return f.Rule == rule.TooLarge.ID })
	if err != nil || len(first.translated) == 0 || !tooLarge && !first.keptInit {
		return result, err
	}
	// Metadata that stays for one call stays for all, and it takes up none of the 16 KB.
	second := &importer{Options: options, source: from, keepAllSignals: first.keepAllSignals}
	if second.KeepInit = true; tooLarge {
		second.changed(from.at, "the Init metadata stays in the template, since it would not fit in user data")
	}
	return second.run()
}

// importer is one attempt at an import.
type importer struct {
	Options
	*source
	Result

	folder    *inspect.Unpacker
	variables *variables
	files     []initspec.File
	steps     []initspec.Step
	units     []string
	// extra are the files that the translation of Init metadata has named.
	extra []inspect.File

	// ran says that a script comes before whatever is added next.
	ran bool
	// signals are the calls that were removed, and keepsSignal says that another was not.
	signals     []selfsignal.Signal
	keepsSignal bool
	// keepAllSignals forbids removing any.
	keepAllSignals bool
	// translated has the resources whose Init metadata the spec replaces, and keptInit says that cfn-init still runs.
	translated []string
	keptInit   bool
}

func (m *importer) run() (Result, error) {
	if filekind.Of(m.userData) == filekind.Windows {
		return Result{}, errWindows
	}
	folder, parts, err := inspect.Open(m.userData, nil, m.Launch)
	if err != nil {
		return Result{}, err
	}
	if slices.ContainsFunc(parts, userdata.IsPlan) {
		return m.unpackBuilt()
	}
	m.folder, m.variables = folder, newVariables(m.source)
	if err := m.addParts(parts); err != nil {
		return Result{}, err
	}
	m.keepOtherCases()
	text, err := m.specText()
	if err != nil {
		return Result{}, err
	}
	m.Files = slices.Concat(m.folder.Files(), m.extra, []inspect.File{{Name: inspect.SpecName, Data: text}})
	slices.SortStableFunc(m.Changes, func(a, b Change) int { return cmp.Compare(a.At.Line, b.At.Line) })
	m.tryBuild()
	return m.Result, nil
}

// unpackBuilt is for user data that liftoff built, in which nothing is left to translate.
func (m *importer) unpackBuilt() (_ Result, err error) {
	if m.template != nil {
		return Result{}, fmt.Errorf("liftoff built the user data of %s: change the spec that it came from, or import the template as it was before", m.holder.Owner.ID)
	}
	m.Files, err = inspect.Unpack(m.userData, m.Launch)
	return m.Result, err
}

// addParts takes the scripts first, since runcmd follows them wherever they go.
func (m *importer) addParts(parts []mime.Part) error {
	for _, wantScripts := range []bool{true, false} {
		for _, part := range parts {
			if (part.Type == mime.TypeScript) != wantScripts {
				continue
			}
			if err := m.addPart(part, userdata.Within(part, m.locate), len(parts) == 1); err != nil {
				return fmt.Errorf("line %d: %w", m.locate(part.Line, 0).Line, err)
			}
		}
	}
	return nil
}

func (m *importer) addPart(part mime.Part, locate yamlx.Locator, alone bool) error {
	if alone && part.DeclaredName == "" && part.Type == mime.TypeScript {
		part.DeclaredName = "user-data" + path.Ext(inspect.FileName(part))
	}
	switch {
	case part.IsScript() || part.Type == mime.TypeBoothook:
		return m.addScript(script{part, locate})
	case part.Type == mime.TypeCloudConfig:
		return m.addConfig(part, locate)
	case alone && part.Dropped && part.DeclaredType == "" && (part.Type == "text/plain" || part.Type == "text/x-not-multipart"):
		m.keepIgnored(part, locate)
		return nil
	}
	return m.addAsItIs(part, locate)
}

// tryBuild finds what would keep the spec from building, whatever template it goes into.
func (m *importer) tryBuild() {
	folder := fstest.MapFS{}
	for _, file := range m.Files {
		folder[file.Name] = &fstest.MapFile{Data: file.Data}
	}
	loaded := spec.Load(inspect.SpecName, folder[inspect.SpecName].Data)
	loaded.Agent.Locked = false // The lock is not among the files.
	built := build.Spec(loaded, folder, build.Options{}, build.Defer)
	m.Faults = slices.DeleteFunc(built.Findings, func(f diag.Finding) bool { return f.Severity != diag.Error })
}

func (m *importer) changed(at diag.Position, format string, args ...any) {
	m.Changes = append(m.Changes, Change{at, m.restore(fmt.Sprintf(format, args...))})
}

func (m *importer) report(r rule.Rule, at diag.Position, hint, format string, args ...any) {
	if finding := r.At(at, m.restore(hint), "%s", m.restore(fmt.Sprintf(format, args...))); !slices.Contains(m.Findings, finding) {
		m.Findings = append(m.Findings, finding)
	}
}

func (m *importer) untranslated(at diag.Position, hint, format string, args ...any) {
	m.report(rule.ImportUntranslated, at, hint, format, args...)
}
