package importer

import (
	"slices"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/importer/initspec"
	"github.com/liftoff/liftoff/internal/author/inspect"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/initmeta"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/selfsignal"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// addInit adds what takes the place of one call of cfn-init.
func (m *importer) addInit(words []string, call initmeta.Call, at diag.Position) {
	metadata := m.metadataFor(call)
	translation := initspec.Translate(initspec.Input{
		Words: words, At: at, Metadata: metadata, UserData: string(m.userData),
		Preceded: m.ran, Keep: m.KeepInit || m.needsTheTemplate(metadata), Taken: m.stepNames(),
		Variable: func(word string) (string, bool) {
			v := m.variables.of(word)
			if v == nil {
				return word, false
			}
			return v.name, len(m.variables.use(v.name)) > 0
		},
	})
	for _, file := range translation.Files {
		file.Source = m.addExtra(file.Source, file.Content)
		m.files = append(m.files, file)
	}
	for _, step := range translation.Steps {
		if step.File != "" {
			step.File = m.addExtra(step.File, []byte(step.Script))
		}
		m.steps = append(m.steps, step)
	}
	for _, unit := range translation.Units {
		if !slices.Contains(m.units, unit) {
			m.units = append(m.units, unit)
		}
	}
	m.ran = true
	for _, note := range translation.Notes {
		m.changed(note.At, "%s", note.Message)
	}
	switch {
	case translation.Kept:
		if m.keptInit = true; len(translation.Notes) == 0 {
			m.changed(at, "the metadata stays, and a step calls liftoff's cfn-init")
		}
	case len(translation.Files)+len(translation.Steps) == 0:
		m.changed(at, "removed the call of cfn-init, which had nothing to do")
	default:
		m.translated = append(m.translated, call.Resource)
		m.changed(at, "the Init metadata of %s became %s, %s and %s", call.Resource,
			wording.Count(len(translation.Files), "file"), wording.Count(len(translation.Steps), "step"), wording.Count(len(translation.Units), "check"))
	}
}

// addExtra keeps the translation's name for a file, unless an earlier call's has it.
func (m *importer) addExtra(name string, data []byte) string {
	for slices.ContainsFunc(m.extra, func(f inspect.File) bool { return f.Name == name }) {
		name = "more/" + name
	}
	m.extra = append(m.extra, inspect.File{Name: name, Data: data})
	return name
}

// metadataFor gives what the call reads in each case of the template's conditions, or nothing if that cannot be seen.
func (m *importer) metadataFor(call initmeta.Call) (cases []*yamlx.Node) {
	if m.template == nil || call.Open || !m.evaluator.IsOwnStack(call.Stack) {
		return nil
	}
	r := m.template.Resource(call.Resource)
	if r == nil || r.Get("Metadata") == nil {
		return nil
	}
	for _, structure := range m.evaluator.Structures(r, r.Get("Metadata")) {
		if len(structure.Gaps) > 0 || structure.Root == nil {
			return nil
		}
		cases = append(cases, structure.Root)
	}
	return cases
}

// needsTheTemplate reports metadata that works only where it is: it signals, or has a function that a spec cannot hold.
func (m *importer) needsTheTemplate(metadata []*yamlx.Node) (needs bool) {
	for _, root := range metadata {
		for node := range root.Get(initmeta.InitKey).All() {
			if selfsignal.MaySignal(node.Text) && selfsignal.Has(node.Text, false) {
				needs, m.keepsSignal = true, true
				m.untranslated(node.At, keptSignalHint, "the Init metadata sends a signal of its own")
			}
			for _, word := range ref.Words(node.Text) {
				if v := m.variables.of(word); v != nil && (v.secret == nil && v.caveat != nil || m.choiceHas(word, shellCode+" ")) && !needs {
					needs = true
					m.changed(v.at, "the Init metadata stays in the template, since only CloudFormation can work out this %s", m.evaluator.Name(word))
				}
			}
		}
	}
	return needs
}
