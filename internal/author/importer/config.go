package importer

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/importer/initspec"
	"github.com/liftoff/liftoff/internal/author/importer/scripts"
	"github.com/liftoff/liftoff/internal/author/inspect"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/selfsignal"
	"github.com/liftoff/liftoff/internal/format/shell"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

// addConfig moves out of cloud-config what needs a stack value or calls a helper. Any other config keeps its text.
func (m *importer) addConfig(part mime.Part, locate yamlx.Locator) error {
	root, _ := yamlx.Parse(part.Body, locate)
	if root == nil || root.Kind != yamlx.Mapping || part.LaunchIndex != "" {
		return m.addAsItIs(part, locate)
	}
	name := inspect.FileName(part)
	rest := &yamlx.Node{Kind: yamlx.Mapping}
	var commands *script
	for _, pair := range root.Pairs {
		switch pair.Key.Text {
		case "write_files":
			pair.Value = m.withoutRenderedFiles(pair.Value)
		case "bootcmd":
			pair.Value = m.filledCommands(pair.Value)
		case "runcmd":
			if commands = m.commandsAsScript(pair.Value); commands != nil {
				m.changed(pair.Key.At, "runcmd became a script")
				continue
			}
		}
		if pair.Value != nil {
			rest.Pairs = append(rest.Pairs, pair)
		}
	}
	if rest.Equal(root) {
		return m.addAsItIs(part, locate)
	}
	if commands != nil {
		if err := m.addScript(*commands); err != nil {
			return err
		}
	}
	if len(rest.Pairs) == 0 {
		return nil
	}
	text, err := yamlx.Write(rest.Rebuild(func(n *yamlx.Node) *yamlx.Node {
		m.noteUnfilled(n.Text, n.At, name)
		restored := *n
		restored.Text = m.restore(n.Text)
		return &restored
	}))
	if err != nil {
		return err
	}
	part.Body = append([]byte("#cloud-config\n"), text...)
	m.noteCalls(part, func(int, int) diag.Position { return root.At })
	return m.folder.AddPart(part)
}

func (m *importer) noteUnfilled(text string, at diag.Position, file string) {
	for _, word := range ref.Words(text) {
		if m.variables.of(word) != nil {
			m.untranslated(at, "write the value out, or move the setting to a key of the spec or to a step, which take stack values",
				"%s has no way to get %s, which stands there as plain text", file, word)
		}
	}
}

// commandsAsScript is nil for a runcmd that can stay where it is.
func (m *importer) commandsAsScript(entries *yamlx.Node) *script {
	if len(entries.Items) == 0 {
		return nil
	}
	list := shell.Join(entries.Items)
	part := mime.Part{Type: mime.TypeScript, DeclaredName: "runcmd.sh", Body: []byte("#!/bin/sh\n" + list.Text)}
	parts := []mime.Part{part}
	if len(m.steps)+len(selfsignal.Commands(parts))+len(selfsignal.InitCommands(parts)) == 0 && !m.variables.hasValues(list.Text) {
		return nil
	}
	return &script{part, func(line, column int) diag.Position { return list.Locate(max(line-1, 1), column) }}
}

// filledCommands has each entry of bootcmd read its stack values from variables. All of them run in one shell.
func (m *importer) filledCommands(entries *yamlx.Node) *yamlx.Node {
	filled := &yamlx.Node{Kind: yamlx.Sequence, Items: slices.Clone(entries.Items)}
	for i, entry := range filled.Items {
		text := shell.Join([]*yamlx.Node{entry}).Text
		command, notes, err := scripts.Fill(text, m.variables.namesIn(text))
		if err != nil || len(command.Uses) == 0 {
			continue // What is left unfilled is reported later.
		}
		for _, note := range notes {
			m.untranslated(entry.LineAt(note.Line), "compare the new command with this one", "%s", note.Message)
		}
		m.withhold(m.variables.use(command.Uses...), "bootcmd")
		filled.Items[i] = yamlx.String(strings.TrimSuffix(command.Text, "\n"), entry.At)
	}
	if slices.Equal(filled.Items, entries.Items) {
		return entries
	}
	filled.Items = slices.Insert(filled.Items, 0, yamlx.String(". /etc/liftoff/env", entries.At))
	return filled
}

// withoutRenderedFiles moves the entries of write_files whose content has a stack value to the spec. It is nil if none is left.
func (m *importer) withoutRenderedFiles(entries *yamlx.Node) *yamlx.Node {
	writes := map[string]int{}
	for _, entry := range entries.Items {
		if target := entry.Get("path"); target != nil {
			writes[target.Text]++
		}
	}
	rest := slices.DeleteFunc(slices.Clone(entries.Items), func(entry *yamlx.Node) bool {
		// Entries for one path must keep their order.
		target := entry.Get("path")
		return target != nil && writes[target.Text] == 1 && m.moveFile(entry)
	})
	switch len(rest) {
	case len(entries.Items):
		return entries
	case 0:
		return nil
	}
	return &yamlx.Node{Kind: yamlx.Sequence, Items: rest}
}

func (m *importer) moveFile(entry *yamlx.Node) (moved bool) {
	content, target := entry.Get("content"), entry.Get("path")
	if content == nil || !path.IsAbs(target.Text) || !m.variables.hasValues(content.Text) ||
		len(entry.Without("content", "path", "permissions", "owner", "defer").Pairs) > 0 || ref.In(string(entry.Without("content").JSON())) {
		return false
	}
	file := initspec.File{Path: target.Text, Mode: "0644", Render: true}
	if mode := entry.Get("permissions"); mode != nil {
		// As in cloud-init, a number is what YAML makes of it, and text is octal.
		text, base := mode.Text, 8
		if mode.Type() == yamlx.Int {
			base = 0
		}
		bits, err := strconv.ParseUint(text, base, 12)
		if err != nil {
			return false
		}
		file.Mode = fmt.Sprintf("%04o", bits)
	}
	if owner := entry.Get("owner"); owner != nil && owner.Text != "root" && owner.Text != "root:root" {
		file.Owner = owner.Text
	}
	var text string
	text, file.Secrets = m.variables.rendered(content.Text)
	file.Source = m.folder.AddFile("files", path.Base(file.Path), []byte(text))
	m.files = append(m.files, file)
	m.changed(entry.At, "%s is now rendered from %s", file.Path, file.Source)
	return true
}
