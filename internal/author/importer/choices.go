package importer

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/format/cfnexpr"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/shell"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// leftToTheSpec picks the functions that count as one stack value: an Fn::If that a spec can hold,
// and an inner Fn::Base64, which would otherwise hide the values in it.
func leftToTheSpec(holder *cfntemplate.UserData) func(*yamlx.Node) bool {
	whole := cfntemplate.Find(holder.Owner.Node, holder.Path...)
	// AWS::NoValue takes a delimiter along, which empty text does not.
	dropsDelimiter := map[diag.Position]bool{}
	for node := range holder.Owner.Node.All() {
		if name, argument := cfntemplate.Function(node); name == "Fn::Join" && len(argument.Items) == 2 && strings.TrimSpace(argument.Items[0].Text) != "" {
			for _, item := range argument.Items[1].Items {
				dropsDelimiter[item.At] = slices.Contains(cfntemplate.Mentions(item), "AWS::NoValue")
			}
		}
	}
	return func(node *yamlx.Node) bool {
		switch name, _ := cfntemplate.Function(node); name {
		case "Fn::Base64":
			return len(cfntemplate.Mentions(node)) > 0 && !slices.ContainsFunc(whole, func(n *yamlx.Node) bool { return n.At == node.At })
		case "Fn::If":
			expr, ok := expressionOf(node)
			return ok && !dropsDelimiter[node.At] && !slices.Contains(whole, node) && !slices.ContainsFunc(expr.All(), startsPart)
		}
		return false
	}
}

func startsPart(e cfnexpr.Expr) bool {
	return e.Op == cfnexpr.Text && slices.ContainsFunc([]string{"#!", "#cloud-", "Content-Type:", "{{resolve:"}, func(marker string) bool { return strings.Contains(e.Text, marker) })
}

// expressionOf is a template's function as a spec's, if a spec has such a function.
func expressionOf(node *yamlx.Node) (cfnexpr.Expr, bool) {
	expr, findings := cfnexpr.Parse("", node.Rebuild(func(n *yamlx.Node) *yamlx.Node {
		if cfntemplate.Referent(n) == "AWS::NoValue" {
			return yamlx.String("", n.At)
		}
		return n
	}))
	return expr, len(findings) == 0
}

// choiceHas reports whether a word stands for an Fn::If with any of the characters in the text of its branches.
func (m *importer) choiceHas(word, characters string) bool {
	if m.evaluator == nil || m.evaluator.Name(word) != "Fn::If" {
		return false
	}
	expr, _ := expressionOf(m.evaluator.Call(word))
	return slices.ContainsFunc(expr.All(), func(e cfnexpr.Expr) bool { return e.Op == cfnexpr.Text && strings.ContainsAny(e.Text, characters) })
}

// maxChoices bounds the times that a script is parsed to place them.
const maxChoices = 100

// withShellChoices writes each Fn::If that picks between whole commands as the shell's own if.
func (m *importer) withShellChoices(s script) script {
	lines := strings.SplitAfter(string(s.Body), "\n")
	origins := make([]int, len(lines))
	for i := range origins {
		origins[i] = i + 1
	}
	for i, tried := 0, 0; i < len(lines) && tried < maxChoices; i++ {
		block, isChoice := m.shellChoice(lines[i])
		if !isChoice {
			continue
		}
		tried++
		if changed := slices.Concat(lines[:i], block, lines[i+1:]); hasIfOn(strings.Join(changed, ""), i+1) {
			lines, origins = changed, slices.Insert(origins, i, slices.Repeat(origins[i:i+1], len(block)-1)...)
		}
	}
	locate := s.locate
	s.Body, s.locate = []byte(strings.Join(lines, "")), func(line, _ int) diag.Position { return locate(origins[min(max(line, 1), len(origins))-1], 0) }
	return s
}

// shellChoice gives the lines that replace one which starts with an Fn::If.
func (m *importer) shellChoice(line string) (lines []string, isChoice bool) {
	words := ref.Words(line)
	if !ref.Starts(line) || len(words) == 0 || !m.choiceHas(words[0], " \n") {
		return nil, false
	}
	_, rest, _ := strings.Cut(line, words[0])
	if strings.TrimSpace(rest) == "" {
		rest = ""
	}
	_, argument := cfntemplate.Function(m.evaluator.Call(words[0]))
	var branches [2]string
	for i, node := range argument.Items[1:] {
		values := m.evaluator.Text(m.holder.Owner, node)
		text := string(values[0].Data)
		if len(values) > 1 || values[0].Gap != nil || rest != "" && text != "" && !strings.HasSuffix(text, "\n") {
			return nil, false
		}
		if strings.TrimSpace(text) != "" {
			branches[i] = indented(strings.TrimSuffix(text, "\n") + "\n")
		}
	}
	test := `if [ "` + m.variables.condition(argument.Items[0].Text) + `" = `
	var block string
	switch {
	case branches[0] == "":
		block = test + "false ]; then\n" + branches[1]
	case branches[1] == "":
		block = test + "true ]; then\n" + branches[0]
	default:
		block = test + "true ]; then\n" + branches[0] + "else\n" + branches[1]
	}
	return slices.Collect(strings.Lines(block + "fi\n" + rest)), true
}

// indented leaves alone what may hold a here-document, a continued line or a string of several lines.
func indented(commands string) string {
	var text strings.Builder
	for line := range strings.Lines(commands) {
		if strings.Contains(line, "<<") || strings.HasSuffix(line, "\\\n") || strings.Count(line, `"`)%2+strings.Count(line, "'")%2 > 0 {
			return commands
		}
		text.WriteString("  " + line)
	}
	return text.String()
}

// hasIfOn is false where the line is inside a here-document or a string, or breaks the script.
func hasIfOn(script string, line int) bool {
	file, err := shell.Parse(script)
	if err != nil {
		return false
	}
	for node := range syntax.Preorder(file) {
		if _, isIf := node.(*syntax.IfClause); isIf && int(node.Pos().Line()) == line {
			return true
		}
	}
	return false
}
