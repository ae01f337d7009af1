package shell

import (
	"iter"
	"path"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/liftoff/liftoff/internal/format/ref"
)

// Pieces yields a word, which may be nil, in order: either text, with its quotes
// and backslashes removed, or a part that is still to be expanded.
func Pieces(word *syntax.Word) iter.Seq2[string, syntax.WordPart] {
	return func(yield func(string, syntax.WordPart) bool) { _ = word != nil && pieces(word.Parts, false, yield) }
}

func pieces(parts []syntax.WordPart, quoted bool, yield func(string, syntax.WordPart) bool) bool {
	for _, part := range parts {
		var more bool
		if text, is := part.(*syntax.Lit); is {
			more = yield(unescaped(text.Value, quoted), nil)
		} else if text, is := part.(*syntax.SglQuoted); is && (!text.Dollar || !strings.Contains(text.Value, `\`)) {
			more = yield(text.Value, nil)
		} else if inner, is := part.(*syntax.DblQuoted); is {
			more = pieces(inner.Parts, true, yield)
		} else {
			more = yield("", part)
		}
		if !more {
			return false
		}
	}
	return true
}

func unescaped(text string, quoted bool) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (!quoted || strings.IndexByte("$`\"\\", text[i+1]) >= 0) {
			i++
		}
		out.WriteByte(text[i])
	}
	return out.String()
}

// Expand is a word's text, with what value gives for each expansion.
func Expand(word *syntax.Word, value func(syntax.WordPart) string) string {
	var whole strings.Builder
	for text, expansion := range Pieces(word) {
		if expansion != nil {
			text = value(expansion)
		}
		whole.WriteString(text)
	}
	return whole.String()
}

// Text is a word's text, with [ref.Unknown] for each expansion.
func Text(word *syntax.Word) string {
	return Expand(word, func(syntax.WordPart) string { return ref.Unknown })
}

// Words is the Text of each word of a simple command, and nil for any other node.
func Words(node syntax.Node) (words []string) {
	if call, is := node.(*syntax.CallExpr); is {
		for _, word := range call.Args {
			words = append(words, Text(word))
		}
	}
	return words
}

// Program is the first word of a simple command without its folder, or else "".
func Program(node syntax.Node) string {
	if call, is := node.(*syntax.CallExpr); is && len(call.Args) > 0 {
		if name := path.Base(Text(call.Args[0])); !strings.Contains(name, ref.Unknown) {
			return name
		}
	}
	return ""
}

// FirstProgram names the first program that a script runs, and so tells of the
// script without its arguments, which may hold a password. It returns "" if the
// script does not parse, or the name is not plain text.
func FirstProgram(script string) string {
	file, err := Parse(script)
	if err != nil {
		return ""
	}
	for node := range syntax.Preorder(file) {
		if words := Words(node); len(words) > 0 {
			// A whole command line may have been quoted as one word by mistake.
			if strings.ContainsAny(words[0], " \t\n=:") || ref.In(words[0]) {
				break
			}
			return words[0]
		}
	}
	return ""
}

// Parameter is the expansion that makes up all of a word, if one does. splits says
// that it may give several words, as $command and "${command[@]}" do.
func Parameter(word *syntax.Word) (parameter *syntax.ParamExp, splits bool) {
	if word == nil || len(word.Parts) != 1 {
		return nil, false
	}
	part := word.Parts[0]
	inner, quoted := part.(*syntax.DblQuoted)
	if quoted && len(inner.Parts) == 1 {
		part = inner.Parts[0]
	}
	parameter, is := part.(*syntax.ParamExp)
	return parameter, is && (!quoted || parameter.Index != nil)
}

// PlainName is the name in $NAME or ${NAME}, and "" for nil or any other expansion.
func PlainName(p *syntax.ParamExp) string {
	if p == nil || p.Param == nil || p.Excl || p.Length || p.Slice != nil || p.Repl != nil || p.Exp != nil || p.Index != nil {
		return ""
	}
	return p.Param.Value
}

// LookedUp is the program that $(which NAME) and its like find, or else [ref.Unknown].
func LookedUp(substitution *syntax.CmdSubst) string {
	if len(substitution.Stmts) == 1 {
		command := substitution.Stmts[0].Cmd
		if either, is := command.(*syntax.BinaryCmd); is {
			command = either.X.Cmd
		}
		if call, is := command.(*syntax.CallExpr); is && len(call.Args) > 1 && in(" which command type ", Program(call)) {
			return Text(call.Args[len(call.Args)-1])
		}
	}
	return ref.Unknown
}

// HasLetter reports a short option, or a cluster such as -fsSL, with one of the letters.
func HasLetter(word, letters string) bool {
	known, _, _ := strings.Cut(word, ref.Prefix)
	return strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "--") && strings.ContainsAny(known, letters)
}
