package mime

import (
	"bytes"
	"fmt"
	"unicode"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/shell"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// maxParsedScript bounds the memory that the shell parser's recursion can take.
const maxParsedScript = 128 << 10

// checkGarbling judges non-ASCII text that no transfer encoding protects.
func (l *leaf) checkGarbling() {
	first := firstNonASCII(l.Body)
	if first < 0 {
		return
	}
	const hint = "encode the part as base64 or quoted-printable"
	line, seen := l.lineAt(first), garbled(l.Body)
	switch {
	case !utf8.Valid(seen):
		line = l.lineAt(bytes.IndexFunc(l.Body, func(r rune) bool { return r > unicode.MaxASCII && r <= unicode.MaxLatin1 }))
		l.drop(problem(diag.Error, RuleNonASCII, line, hint, "cloud-init drops an unencoded part that holds an accented letter or sign such as this").repaired())
	case l.survives(seen):
		l.report(problem(diag.Note, RuleNonASCIIComment, line, hint, "cloud-init garbles non-ASCII text here, though not where it matters").repaired())
	default:
		l.report(problem(diag.Error, RuleNonASCII, line, hint, `cloud-init silently turns non-ASCII text in an unencoded part into \u escapes`).repaired())
	}
}

// garbled is text after Python's raw-unicode-escape codec.
func garbled(text []byte) []byte {
	out := make([]byte, 0, len(text))
	for _, r := range string(text) {
		switch {
		case r <= unicode.MaxLatin1:
			out = append(out, byte(r))
		case r <= 0xffff:
			out = fmt.Appendf(out, `\u%04x`, r)
		default:
			out = fmt.Appendf(out, `\U%08x`, r)
		}
	}
	return out
}

// survives reports whether the garbled text still means what the body does.
func (l *leaf) survives(seen []byte) bool {
	if l.Type == TypeCloudConfig || l.Type == typeArchive {
		if meant, _ := yamlx.Parse(l.Body, yamlx.InFile("")); meant != nil {
			got, _ := yamlx.Parse(seen, yamlx.InFile(""))
			return meant.Equal(got)
		}
	}
	// A boothook's or a template's own first line may come before the #! line.
	shebang := shell.ReadShebang(string(l.Body[max(bytes.Index(l.Body, []byte("#!")), 0):]))
	if program, _ := shebang.Interpreter(); shell.IsShell(program) && len(l.Body) <= maxParsedScript {
		if file, err := shell.Parse(string(l.Body)); err == nil {
			var code bytes.Buffer
			return syntax.NewPrinter(syntax.Minify(true)).Print(&code, file) == nil && firstNonASCII(code.Bytes()) < 0
		}
	}
	for line := range bytes.Lines(l.Body) {
		code, _, _ := bytes.Cut(line, []byte("#"))
		if firstNonASCII(line) >= 0 && (firstNonASCII(code) >= 0 || leavesQuoteOpen(code)) {
			return false
		}
	}
	return true
}

func leavesQuoteOpen(code []byte) bool {
	return bytes.Count(code, []byte(`"`))%2 == 1 || bytes.Count(code, []byte("'"))%2 == 1
}
