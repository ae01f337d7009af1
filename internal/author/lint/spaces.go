package lint

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/lint/script"
	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/shell"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// maxSearched bounds the scripts that are parsed a second time, for the sake of one space.
const maxSearched = 128 << 10

// findNoBreakSpaces gives, for each script and config, the first that stands where a plain space is needed.
func (c *Checker) findNoBreakSpaces() (findings diag.Findings) {
	for _, root := range c.configs {
		if node := yamlx.FirstMisspaced(root); node != nil {
			findings = append(findings, rule.NoBreakSpace.AsWarning().At(node.At, textfile.NoBreakHint, "YAML takes the no-break space (U+00A0) here for a letter"))
		}
	}
	for _, s := range c.scripts {
		findings = append(findings, findNoBreakSpace(s)...)
	}
	return findings
}

func findNoBreakSpace(s script.Script) diag.Findings {
	text := string(s.Text)
	if !strings.Contains(text, textfile.NoBreakSpace) || len(text) > maxSearched {
		return nil
	}
	if shebang := shell.ReadShebang(text); shebang != nil {
		if first, _, _ := strings.Cut(text, "\n"); strings.Contains(first, textfile.NoBreakSpace) {
			broken := rule.NoBreakSpace
			if s.Kind != script.Part && s.Kind != script.Boothook && s.Kind != script.StepFile && s.Kind != script.AfterJoin {
				broken = broken.AsWarning() // It may be given to a shell, which skips the line.
			}
			return diag.Findings{broken.At(s.Locate(1, 0), textfile.NoBreakHint, "the #! line has a no-break space (U+00A0), which becomes part of a name, so the script cannot run")}
		}
		if program, _ := shebang.Interpreter(); !shell.IsParsed(program) {
			return nil
		}
	}
	offset := firstInCode(text)
	if offset < 0 {
		return nil
	}
	return diag.Findings{rule.NoBreakSpace.AsWarning().At(s.Locate(textfile.LineAt(s.Text, offset), 0), textfile.NoBreakHint,
		"the shell takes the no-break space (U+00A0) on this line for a letter, and not for the end of a word")}
}

// firstInCode is the offset of the first no-break space outside quotes, comments and here-documents, or -1.
func firstInCode(text string) int {
	// The script is read as it was meant. Two spaces keep the offsets.
	file, err := shell.Parse(strings.ReplaceAll(text, textfile.NoBreakSpace, "  "))
	if err != nil {
		return -1
	}
	code := []byte(text)
	blank := func(node syntax.Node) {
		end := min(int(node.End().Offset()), len(code))
		clear(code[min(int(node.Pos().Offset()), end):end])
	}
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.SglQuoted, *syntax.DblQuoted:
			blank(node)
		case *syntax.Redirect:
			if node.Hdoc != nil {
				blank(node.Hdoc)
			}
		}
	}
	offset := 0
	for line := range strings.Lines(string(code)) {
		before, _, found := strings.Cut(line, textfile.NoBreakSpace)
		// Text that is only printed may have one on purpose.
		words := strings.Fields(before)
		printed := len(words) > 1 && words[0] == "echo" && !strings.ContainsAny(line, ";&|>")
		if found && !printed && !slices.ContainsFunc(words, func(word string) bool { return word[0] == '#' }) {
			return offset + len(before)
		}
		offset += len(line)
	}
	return -1
}
