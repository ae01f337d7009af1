package importer

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/base/printable"
	"github.com/liftoff/liftoff/internal/format/cfnexpr"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// specText is written line by line, since a spec that people keep needs comments and blank lines.
// Its keys are in the order in which the boot comes to them.
func (m *importer) specText() ([]byte, error) {
	unpacked := m.folder.Spec()
	head, err := yamlx.Write(unpacked.Without("parts", "strict"))
	if err != nil {
		return nil, err
	}
	var parts []string
	for _, part := range unpacked.Get("parts").List() {
		parts = append(parts, "- "+flow(part))
	}
	steps, err := m.stepLines()
	if err != nil {
		return nil, err
	}
	env, secrets := m.variableLines()
	targets := m.signalTargets()
	hasPlan := targets.any() && !m.keepsSignal || len(env)+len(secrets)+len(steps)+len(m.units) > 0
	m.NeedsAgent, m.NeedsRole = hasPlan && !m.Locked, len(secrets) > 0

	sections := []string{
		m.heading() + string(head),
		section("env", env), section("secrets", secrets), section("files", m.fileLines()), section("parts", parts),
		section("steps", steps), section("checks", m.checkLines()), m.signalText(targets),
	}
	if hasPlan && m.Locked {
		sections = append(sections, "agent: locked\n")
	} else if hasPlan {
		sections = append(sections, "# For an image without the agent, run \"liftoff publish s3://BUCKET/PREFIX\" and add:\n# agent: locked\n")
	}
	var allowed []string
	if len(m.translated) > 0 {
		allowed = append(allowed, "- "+rule.InitNotRun.ID+" # Until you delete the Init metadata of "+printable.Line(strings.Join(m.translated, " and "))+", whose work this spec does.")
	}
	if hasPlan && m.keepsSignal {
		allowed = append(allowed, "- "+rule.SelfSignal.ID+" # Until the spec sends the signal.")
	}
	sections = append(sections, section("allow", allowed))
	return []byte(strings.Join(slices.DeleteFunc(sections, func(text string) bool { return text == "" }), "\n")), nil
}

// heading lists what is left to do, so that it outlives the terminal.
func (m *importer) heading() string {
	origin := filepath.Base(m.at.File)
	if m.holder != nil {
		origin = m.holder.Owner.ID + " in " + origin
	}
	lines := []string{comment("Imported from " + origin + ".")}
	slices.SortStableFunc(m.Findings, func(a, b diag.Finding) int { return cmp.Compare(a.Line, b.Line) })
	for _, f := range m.Findings {
		place := ""
		if f.Line > 0 {
			place = fmt.Sprintf(" (line %d)", f.Line)
		}
		lines = append(lines, comment("TODO"+place+": "+f.Message+"."), comment("  Hint: "+f.Hint+"."))
	}
	return strings.Join(lines, "")
}

func comment(text string) string { return "# " + printable.Line(text) + "\n" }

func section(key string, lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return key + ":\n  " + strings.Join(lines, "\n  ") + "\n"
}

// variableLines also reports the caveats of those that are used.
func (m *importer) variableLines() (env, secrets []string) {
	for _, v := range m.variables.inOrder {
		if !v.used {
			continue
		}
		if f := v.caveat; f != nil {
			m.report(rule.Find(f.Rule).AsWarning(), f.Position, f.Hint, "%s", f.Message)
		}
		if v.secret == nil {
			env = append(env, scalar(v.name)+": "+value(v.value))
			continue
		}
		fields := []string{v.secret.store + ": " + value(v.secret.id)}
		if v.secret.key != "" {
			fields = append(fields, "key: "+scalar(v.secret.key))
		}
		if v.secret.version.String() != "" {
			fields = append(fields, "version: "+value(v.secret.version))
		}
		secrets = append(secrets, scalar(v.name)+": {"+strings.Join(fields, ", ")+"}")
	}
	return env, secrets
}

func (m *importer) fileLines() (lines []string) {
	for _, file := range m.files {
		lines = append(lines, "- path: "+scalar(file.Path), "  source: "+scalar(file.Source))
		if file.Mode != "" {
			lines = append(lines, "  mode: "+strconv.Quote(file.Mode))
		}
		if file.Owner != "" {
			lines = append(lines, "  owner: "+scalar(file.Owner))
		}
		if file.Render {
			lines = append(lines, "  render: true")
		}
		lines = append(lines, secretsLine(file.Secrets)...)
	}
	return lines
}

func (m *importer) stepLines() (lines []string, err error) {
	for _, step := range m.steps {
		lines = append(lines, "- name: "+scalar(step.Name))
		if step.File != "" {
			lines = append(lines, "  file: "+scalar(step.File))
		} else {
			command := yamlx.Plain(step.Run)
			command.Plain = command.Type() == yamlx.Str
			text, err := yamlx.Write(cfntemplate.Mapping(cfntemplate.Entry("run", command)))
			if err != nil {
				return nil, err
			}
			for line := range strings.Lines(string(text)) {
				if line = strings.TrimSuffix(line, "\n"); line == "" {
					lines[len(lines)-1] += "\n"
				} else {
					lines = append(lines, "  "+line)
				}
			}
		}
		lines = append(lines, secretsLine(step.Secrets)...)
	}
	return lines, nil
}

func secretsLine(names []string) []string {
	if len(names) == 0 {
		return nil
	}
	list := cfntemplate.List()
	for _, name := range names {
		list.Items = append(list.Items, &yamlx.Node{Text: name})
	}
	return []string{"  secrets: " + flow(list)}
}

func (m *importer) checkLines() (lines []string) {
	for _, unit := range m.units {
		lines = append(lines, "- unit: "+scalar(unit))
	}
	return lines
}

func (m *importer) signalText(t targets) string {
	if !t.any() {
		return "# This spec signals nobody. Unless a script signals, have the stack wait for the boot with:\n# signal: {discover: true}\n"
	}
	var lines []string
	if t.resource != "" {
		lines = append(lines, "stack: "+value(*t.stack), "resource: "+scalar(t.resource))
	}
	if t.handle != nil {
		lines = append(lines, "handle: "+value(*t.handle))
	}
	if t.discover {
		lines = append(lines, "discover: true")
	}
	if t.wait > 0 {
		lines = append(lines, fmt.Sprintf("timeout: %s # The stack waits %s, and the instance must start first.", t.timeout(), plan.Duration(t.wait)))
	}
	text := section("signal", lines)
	if !m.keepsSignal {
		return text
	}
	return "# The boot still sends a signal of its own. Once that is gone, add:\n# " + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n# ") + "\n"
}

// value writes a stack value on one line.
func value(e cfnexpr.Expr) string { return flow(e.Function()) }

// flow writes a node on one line, with a spec's own spelling of the functions that have one.
func flow(node *yamlx.Node) string {
	var items []string
	switch name, argument := cfntemplate.Function(node); {
	case name == "Ref" || name == "Fn::GetAtt":
		return "{ref: " + scalar(cfntemplate.Referent(node)) + "}"
	case name == "Fn::Sub" && argument.Kind == yamlx.Scalar:
		return "{sub: " + scalar(argument.Text) + "}"
	case name != "":
		return "{" + name + ": " + flow(argument) + "}"
	case node.Kind == yamlx.Sequence:
		for _, item := range node.Items {
			items = append(items, flow(item))
		}
		return "[" + strings.Join(items, ", ") + "]"
	case node.Kind == yamlx.Mapping:
		for _, pair := range node.Pairs {
			items = append(items, flow(pair.Key)+": "+flow(pair.Value))
		}
		return "{" + strings.Join(items, ", ") + "}"
	}
	return scalar(node.Text)
}

var needsNoQuotes = lazyregexp.New(`^[\w/][\w./@-]*$`)

func scalar(text string) string {
	if needsNoQuotes().MatchString(text) && yamlx.Plain(text).Type() == yamlx.Str {
		return text
	}
	return strconv.QuoteToASCII(text) // YAML has each of Go's escapes.
}
