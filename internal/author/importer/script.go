package importer

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/importer/initspec"
	"github.com/liftoff/liftoff/internal/author/importer/scripts"
	"github.com/liftoff/liftoff/internal/author/inspect"
	"github.com/liftoff/liftoff/internal/format/cfnexpr"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/selfsignal"
	"github.com/liftoff/liftoff/internal/format/shell"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

// script is a part that runs, with the places that its lines come from.
type script struct {
	mime.Part

	locate yamlx.Locator
}

// canBeStep is false for what runs earlier or more often than a step does.
func (s script) canBeStep() bool { return s.Type == mime.TypeScript && s.LaunchIndex == "" }

func (s script) isShell() bool {
	first, _, _ := strings.Cut(string(s.Body), "\n")
	interpreter, named := strings.CutPrefix(first, "#!")
	return !named || slices.ContainsFunc(strings.Fields(interpreter), func(word string) bool { return shell.IsShell(path.Base(word)) })
}

// shellCode has the characters that make a pasted text more than a value.
const shellCode = "\n$`\"';|&<>\\"

func (m *importer) addScript(s script) error {
	if !s.isShell() {
		return m.addRendered(s, "")
	}
	s = m.withShellChoices(s)
	text := string(s.Body)
	names, lists := m.variables.namesIn(text), map[string]bool{}
	for _, word := range ref.Words(text) {
		if m.choiceHas(word, shellCode) {
			return m.addRendered(m.withoutSignal(s), "an Fn::If pastes shell code into the script")
		}
		lists[word] = m.mayBeSeveralWords(word)
	}
	converted, err := scripts.Convert(text, scripts.Options{Names: names, Lists: lists, Split: s.canBeStep(), KeepSignals: m.keepAllSignals})
	if failure, refused := errors.AsType[*scripts.Error](err); refused && len(names) == 0 {
		m.untranslated(s.locate(failure.Line, 0), "mend the script", "the script is kept as it is: %s", failure.Message)
		return m.addRendered(s, "")
	} else if refused {
		return m.addRendered(m.withoutSignal(s), fmt.Sprintf("at line %d, %s", s.locate(failure.Line, 0).Line, failure.Message))
	} else if err != nil {
		return err
	}
	m.note(s, converted)
	if err := m.place(s, inspect.FileName(s.Part), converted.Before); err != nil || converted.Init == nil {
		m.keptInit = m.keptInit || len(selfsignal.InitCommands([]mime.Part{s.Part})) > 0
		return err
	}
	m.addInit(converted.Init.Words, converted.Init.Call, s.locate(converted.Init.Line, 0))
	return m.place(s, "after-init.sh", converted.After)
}

// mayBeSeveralWords reports a value that the template shows to be empty or to hold a space or a wildcard, at least at times.
func (m *importer) mayBeSeveralWords(word string) bool {
	v := m.variables.of(word)
	return v != nil && v.secret == nil && slices.ContainsFunc(v.value.All(), func(e cfnexpr.Expr) bool {
		text := e.Text
		if fallback := m.template.Parameters[text].Default; e.Op == cfnexpr.Ref && fallback != nil {
			text = fallback.Text
		}
		return strings.ContainsAny(text, " *") || text == "" && (e.Op == cfnexpr.Text || e.Op == cfnexpr.Ref)
	})
}

func (m *importer) note(s script, converted scripts.Result) {
	m.signals, m.keepsSignal = append(m.signals, converted.Signals...), m.keepsSignal || converted.KeepsSignal
	for _, note := range converted.Removed {
		m.changed(s.locate(note.Line, 0), "removed %s", note.Message)
	}
	for _, note := range converted.Notes {
		m.untranslated(s.locate(note.Line, 0), "compare the new script with this line", "%s", note.Message)
	}
	if note := converted.Unsplit; note != nil {
		m.changed(s.locate(note.Line, 0), "the Init metadata stays in the template, and the script still runs cfn-init: %s", note.Message)
	}
}

// place makes a part of a script, or a step if it needs a secret or must follow one.
func (m *importer) place(s script, name string, converted scripts.Script) error {
	if converted.Text == "" {
		return nil
	}
	secrets := m.variables.use(converted.Uses...)
	m.ran = m.ran || s.Type == mime.TypeScript
	if s.canBeStep() && len(secrets)+len(m.steps) > 0 {
		if !strings.HasPrefix(converted.Text, "#!") {
			converted.Text = "#!/bin/sh\n" + converted.Text
		}
		file := m.folder.AddFile("", name, []byte(converted.Text))
		m.steps = append(m.steps, initspec.Step{Name: m.stepName(file), File: file, Secrets: secrets})
		return nil
	}
	m.withhold(secrets, name)
	s.Body, s.DeclaredName = []byte(converted.Text), name
	return m.folder.AddPart(s.Part)
}

// withhold reports the secrets of something that is no step, and so gets none.
func (m *importer) withhold(secrets []string, reader string) {
	for _, name := range secrets {
		m.report(rule.ImportSecret, m.variables.byName[name].at, "move what needs it into a step that has secrets: ["+name+"]",
			"only steps and files get secrets, so %s gets no value for %s", reader, name)
	}
}

func (m *importer) stepNames() (names []string) {
	for _, step := range m.steps {
		names = append(names, step.Name)
	}
	return names
}

func (m *importer) stepName(file string) string {
	stem := strings.TrimSuffix(path.Base(file), path.Ext(file))
	stem = stem[:min(len(stem), 60)]
	name := stem
	for number := 2; slices.Contains(m.stepNames(), name); number++ {
		name = fmt.Sprintf("%s-%d", stem, number)
	}
	return name
}

// withoutSignal takes the signal and the helpers' installation out of a script, and leaves its stack values in it.
func (m *importer) withoutSignal(s script) script {
	const hidden = "stackvalue00"
	text := ref.ReplaceFunc(string(s.Body), func(word string) string {
		// What follows whole lines starts a line, as the end of a here-document must.
		if m.choiceHas(word, "\n") {
			word += hidden + "\n"
		}
		return strings.Replace(word, ref.Prefix, hidden, 1)
	})
	show := strings.NewReplacer(hidden+"\n", "", hidden, ref.Prefix)
	converted, err := scripts.Convert(text, scripts.Options{KeepSignals: m.keepAllSignals})
	if err != nil || converted.KeepsSignal || converted.Before.Text == "" || strings.Contains(string(s.Body), hidden) {
		return s
	}
	for i := range converted.Signals {
		signal := &converted.Signals[i]
		signal.Stack, signal.Resource, signal.Handle = show.Replace(signal.Stack), show.Replace(signal.Resource), show.Replace(signal.Handle)
	}
	lines := strings.SplitAfter(text, "\n")
	m.note(script{s.Part, func(line, _ int) diag.Position {
		return s.locate(line-strings.Count(strings.Join(lines[:min(max(line-1, 0), len(lines))], ""), hidden+"\n"), 0)
	}}, converted)
	s.Body = []byte(show.Replace(converted.Before.Text))
	return s
}

// renderedScripts is where scripts go on the instance once their values are pasted in.
const renderedScripts = "/opt/user-data/"

// addRendered is for a script that cannot read its stack values from variables. They are pasted
// in on the instance, as CloudFormation pasted them, and a step runs the result.
func (m *importer) addRendered(s script, why string) error {
	name, text := inspect.FileName(s.Part), string(s.Body)
	if m.variables.hasValues(text) && !s.canBeStep() {
		return m.addAsItIs(s.Part, s.locate)
	}
	m.noteCalls(s.Part, s.locate)
	if !m.variables.hasValues(text) {
		return m.place(s, name, scripts.Script{Text: text})
	}
	if why == "" {
		why = "it is not a shell script"
	}
	text, secrets := m.variables.rendered(text)
	file := m.folder.AddFile("", name, []byte(text))
	m.files = append(m.files, initspec.File{Source: file, Path: renderedScripts + file, Mode: "0700", Render: true, Secrets: secrets})
	m.steps, m.ran = append(m.steps, initspec.Step{Name: m.stepName(file), Run: renderedScripts + file}), true
	m.changed(s.locate(1, 0), "the stack's values are pasted into %s on the instance, and a step runs it: %s", file, why)
	return nil
}

// noteCalls takes account of the helpers that a part goes on calling.
func (m *importer) noteCalls(part mime.Part, locate yamlx.Locator) {
	m.keptInit = m.keptInit || len(selfsignal.InitCommands([]mime.Part{part})) > 0
	for _, call := range selfsignal.Calls([]mime.Part{part}) {
		m.keepsSignal = true
		m.untranslated(locate(call.Line, 0), keptSignalHint, "this signal could not be taken out")
	}
}

// addAsItIs is for a part that has no way to get a stack value.
func (m *importer) addAsItIs(part mime.Part, locate yamlx.Locator) error {
	m.noteCalls(part, locate)
	number := 0
	for line := range strings.Lines(string(part.Body)) {
		number++
		m.noteUnfilled(line, locate(number, 0), inspect.FileName(part))
	}
	part.Body = []byte(m.restore(string(part.Body)))
	return m.folder.AddPart(part)
}

// notImported is the folder for text that the spec does not use.
const notImported = "not-imported"

// keepIgnored saves user data that never ran, and that a build would refuse.
func (m *importer) keepIgnored(part mime.Part, locate yamlx.Locator) {
	text, _ := m.variables.rendered(string(part.Body))
	name := m.folder.AddFile(notImported, "user-data.txt", []byte(text))
	m.untranslated(locate(1, 0), "make a script of it that starts with #! and sources /etc/liftoff/env, and list that under parts",
		"cloud-init never ran this user data, whose first line is neither #! nor #cloud-config, so it is only saved, as %s", name)
}
