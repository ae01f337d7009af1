package yamlx

import (
	"bytes"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/rule"
)

// IsStrictRule reports whether rule is one of those.
func IsStrictRule(ruleID string) bool {
	return ruleID == rule.YAMLTab.ID || ruleID == rule.DuplicateAnchor.ID || ruleID == rule.UnquotedText.ID
}

// StrictFindings reports what PyYAML refuses in a text that Parse has read as root.
// The meaning is beyond doubt, so the tree is sound all the same.
func StrictFindings(text []byte, root *Node, locate Locator) diag.Findings {
	return append(syntaxFindings(text, locate), unquotedText(root)...)
}

func unquotedText(node *Node) diag.Findings {
	if node.Plain && node.Tag == "" && plainType(node.Text) == unloadable {
		return diag.Findings{rule.UnquotedText.At(node.At, "put quotes round it", "cloud-init takes this for a type that it cannot read, and drops the whole part")}
	}
	var findings diag.Findings
	for _, item := range node.Items {
		findings = append(findings, unquotedText(item)...)
	}
	for _, pair := range node.Pairs {
		if pair.Key.Text != "=" { // As a key, PyYAML reads it as text.
			findings = append(findings, unquotedText(pair.Key)...)
		}
		findings = append(findings, unquotedText(pair.Value)...)
	}
	return findings
}

func syntaxFindings(text []byte, locate Locator) diag.Findings {
	if !bytes.Contains(text, []byte("\t")) && bytes.Count(text, []byte("&")) < 2 {
		return nil
	}
	documents, err := parseDocuments(text)
	if err != nil || len(documents) == 0 {
		return nil
	}
	s := strictness{locate: locate, anchors: map[string]bool{}}
	for line := range strings.Lines(string(text)) {
		s.lines = append(s.lines, []rune(line))
	}
	s.visit(documents[0])
	for i, line := range s.lines {
		code, _, _ := strings.Cut(" "+string(line), " #")
		if column := slices.Index([]rune(code), '\t'); column >= 0 {
			return append(s.findings, rule.YAMLTab.At(locate(i+1, column), "use spaces", "cloud-init cannot read a tab here, and drops the whole part"))
		}
	}
	return s.findings
}

// strictness blanks each scalar in which tabs are allowed out of its lines.
type strictness struct {
	locate   Locator
	lines    [][]rune
	anchors  map[string]bool
	findings diag.Findings
}

func (s *strictness) visit(node *yaml.Node) {
	if s.anchors[node.Anchor] {
		s.findings = append(s.findings, rule.DuplicateAnchor.At(s.locate(node.Line, node.Column), "give it another name",
			"cloud-init cannot read a second anchor &%s, and drops the whole part", node.Anchor))
	}
	s.anchors[node.Anchor] = node.Anchor != ""
	switch {
	case node.Line < 1 || node.Line > len(s.lines):
	case node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		s.blankBlock(node.Line)
	case node.Style&yaml.DoubleQuotedStyle != 0:
		s.blankQuoted(node.Line-1, node.Column-1, '"')
	case node.Style&yaml.SingleQuotedStyle != 0:
		s.blankQuoted(node.Line-1, node.Column-1, '\'')
	}
	for _, child := range node.Content {
		s.visit(child)
	}
}

// blankBlock takes the lines that are indented further than the block's header.
func (s *strictness) blankBlock(first int) {
	indent := func(line []rune) int { return slices.IndexFunc(line, func(r rune) bool { return r != ' ' }) }
	header := indent(s.lines[first-1])
	for i := first; i < len(s.lines) && (indent(s.lines[i]) > header || strings.TrimSpace(string(s.lines[i])) == ""); i++ {
		for column, r := range s.lines[i] {
			if r == '\t' {
				s.lines[i][column] = '_'
			}
		}
	}
}

func (s *strictness) blankQuoted(line, column int, quote rune) {
	inside, escaped := false, false
	for ; line < len(s.lines); line, column = line+1, 0 {
		runes := s.lines[line]
		for ; column < len(runes); column++ {
			r := runes[column]
			doubled := quote == '\'' && column+1 < len(runes) && runes[column+1] == quote
			switch {
			case !inside:
				inside = r == quote
				continue
			case escaped:
				escaped = false
			case r == '\\' && quote == '"', r == quote && doubled:
				escaped = true
			case r == quote:
				return
			}
			if r == '\t' || r == '#' {
				runes[column] = '_'
			}
		}
	}
}
