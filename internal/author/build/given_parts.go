package build

import (
	"bytes"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/spec"
	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/shell"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

// GivenPart is user data that is in no file. Each ref's value goes into its text as it is.
type GivenPart struct {
	Name, Type string
	Content    plan.Value
	// Commands says that it is a shell script of separate commands, which is made strict as runcmd is.
	Commands bool
}

func (b *builder) addGivenParts(isTOML bool) {
	for _, part := range b.options.Given.Parts {
		// It is read and checked with a word for each ref, which becomes a mark afterwards.
		text := part.Content.Pattern()
		mediaType, known := b.mediaTypeOf(part.Type, diag.Position{File: part.Name})
		if first, rest, _ := strings.Cut(strings.TrimSpace(text), "\n"); !known || rest == "" && (first == "" || strings.HasPrefix(first, "#!")) {
			continue
		}
		in := input{name: part.Name, mediaType: mediaType, locate: yamlx.InFile(part.Name)}
		if isTOML {
			in.data = b.markRefs(part.Content, []byte(text))
			b.addTOML(in)
			continue
		}
		strict := false
		if part.Commands && b.isStrict(b.spec.Plan) {
			text, strict = stopAtFailure(text)
		}
		in.data = []byte(b.replaceCDKSignals(text, strict, in.locate))
		b.addGivenInput(in, part.Content)
	}
}

func (b *builder) addGivenInput(in input, content plan.Value) {
	document, _ := in.read() // addInput reports the error.
	for _, part := range document.Parts {
		if ref.In(string(part.Body)) && !part.IsScript() && part.Type != mime.TypeBoothook {
			b.fail(rule.UnwritablePart, in.locate(part.Line, 0), "use the value in a script, or give it to the spec as a ref",
				"only a script or a boothook can hold a value that is not known yet, and this part is %s", part.Type)
			return
		}
	}
	pieces, shares, findings := len(b.pieces), len(b.shares), len(b.findings)
	b.addInput(in)
	for i, p := range b.pieces[pieces:] {
		b.pieces[pieces+i].Body = b.markScript(p, content)
	}
	for i, s := range b.shares[shares:] {
		b.shares[shares+i].part.Body = b.markRefs(content, s.part.Body)
	}
	for i, finding := range b.findings[findings:] {
		b.findings[findings+i].Message = ref.Replace(finding.Message, "…")
	}
}

// markScript leaves the encoding to CloudFormation where the archive's own would hide the marks.
func (b *builder) markScript(p piece, content plan.Value) []byte {
	body := b.markRefs(content, p.Body)
	if !b.marks.areIn(body) || !bytes.ContainsFunc(body, func(r rune) bool { return r > '~' || r < ' ' && r != '\n' && r != '\t' }) {
		return body
	}
	if b.isRewritten() {
		b.fail(rule.UnwritablePart, p.at, "keep to ASCII beside a ref", "this script has a ref and text that is not ASCII, and %s may drop a part's encoding", b.launch.Target)
		return body
	}
	b.report(rule.InvalidValue.As(diag.Warning).At(p.at, "keep to ASCII beside a ref, or move that text into one of the spec's files",
		"this script puts text that is not ASCII into the template, where CloudFormation may turn it into ?"))
	return []byte(b.marks.base64(string(body)))
}

// markRefs turns the word for each ref of content into a mark.
func (b *builder) markRefs(content plan.Value, text []byte) []byte {
	for _, name := range slices.Compact(content.Expr().Unknowns()) {
		text = bytes.ReplaceAll(text, []byte(ref.Named(name)), []byte(b.marks.ref(name, assumedLength(spec.Ref{Name: name}))))
	}
	return text
}

// stopAtFailure turns on a shell's -e without moving any line. It leaves other programs alone.
func stopAtFailure(script string) (_ string, isShell bool) {
	shebang := shell.ReadShebang(script)
	first, rest, _ := strings.Cut(script, "\n")
	switch program, _ := shebang.Interpreter(); {
	case !shell.IsShell(program):
		return script, false
	case len(shebang) == 1:
		return "#!" + shebang[0] + " -e" + first[len(strings.TrimRight(first, "\r")):] + "\n" + rest, true
	default: // Linux passes only one argument.
		return first + "\nset -e; " + rest, true
	}
}

// The lines with which the CDK signals: from a trap on exit, and after cfn-init, in a subshell.
var (
	cdkExitSignal = lazyregexp.New(`^/opt/aws/bin/cfn-signal(?: --\w+ \S+)+ -e \$exitCode \|\| echo '[\w ]+'$`)
	cdkInitSignal = lazyregexp.New(`^  /opt/aws/bin/cfn-signal -e (\$\?|0)(?: --\w+ \S+)+$`)
)

// replaceCDKSignals takes out those for the resource that the agent signals. Any that stays is refused later.
func (b *builder) replaceCDKSignals(script string, strict bool, locate yamlx.Locator) string {
	if !b.spec.Signal.Resource.IsSet() {
		return script
	}
	lines := strings.Split(script, "\n")
	for i, line := range lines {
		if !strings.Contains(strings.ReplaceAll(line, "'", "")+" ", " --resource "+b.spec.Signal.Resource.Pattern()+" ") {
			continue
		}
		switch afterInit := cdkInitSignal().FindStringSubmatch(line); {
		case cdkExitSignal().MatchString(line):
			lines[i] = ":"
		case afterInit != nil && strict:
			// The subshell ends with the status that would have been sent, and -e passes it on.
			lines[i] = `  trap "exit ` + afterInit[1] + `" EXIT`
		default:
			continue
		}
		b.report(rule.SelfSignal.As(diag.Note).At(locate(i+1, 0), "",
			"the agent's signal replaces this call of cfn-signal, which could send SUCCESS before the boot has been judged"))
	}
	return strings.Join(lines, "\n")
}
