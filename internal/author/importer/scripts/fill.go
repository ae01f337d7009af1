package scripts

import (
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/shell"
)

var (
	escapedValue = lazyregexp.New(`(\\*)(` + ref.Prefix + `\d+x)`)
	wholeValue   = lazyregexp.New(`^` + ref.Prefix + `\d+x$`)
	homeOfValue  = lazyregexp.New(`^~(` + ref.Prefix + `\d+x)(/|$)`)
	numberRange  = lazyregexp.New(`^\{(0|[1-9]\d*|` + ref.Prefix + `\d+x)\.\.([1-9]\d*|` + ref.Prefix + `\d+x)\}$`)
	earlyValue   = lazyregexp.New(`^~[\w.-]*` + ref.Prefix + `|\{\w*\.\.` + ref.Prefix + `|\{` + ref.Prefix + `\d+x\.\.`)
	listName     = lazyregexp.New(`(^|_)(ARGS|ARGUMENTS|OPTS|OPTIONS|FLAGS|PACKAGES)$`)
	plainWord    = lazyregexp.New(`^\w[\w.-]*$`)

	printsFunction = lazyregexp.New(`\b(declare|typeset) +-f\b`)
)

// filler puts variables in the place of a draft's stack values.
type filler struct {
	*draft
	Options
	edits []edit
	uses  map[string]bool
	notes []Note
	err   error
}

func fill(d *draft, options Options) (Script, []Note, error) {
	f := filler{draft: d, Options: options, uses: map[string]bool{}}
	if head, _ := cutHead(d.text); ref.In(head) {
		return Script{}, nil, d.refuse(0, "a stack value is in the #! line, where no variable can stand")
	}
	if at := strings.Index(d.text[d.codeEnd():], ref.Prefix); at >= 0 {
		return Script{}, nil, d.refuse(d.codeEnd()+at, "a stack value comes after the script's exit, where no variable is expanded")
	}
	for _, at := range escapedValue().FindAllStringSubmatchIndex(d.text, -1) {
		if f.Names[d.text[at[4]:at[5]]] == "" {
			return Script{}, nil, d.refuse(at[4], "this stack value cannot be given to the script as a variable")
		}
	}
	if walk(d.file, f.visit); f.err != nil {
		return Script{}, nil, f.err
	}
	filled, err := d.edited(f.edits)
	if err != nil {
		return Script{}, nil, err
	}
	// Only comments should be left. If a value is anywhere else, naming it changes the code.
	text := ref.ReplaceFunc(filled.text, func(word string) string { return "${" + f.Names[word] + "}" })
	if text != filled.text {
		var code strings.Builder
		if err := syntax.NewPrinter().Print(&code, filled.file); err != nil || ref.In(code.String()) {
			return Script{}, nil, filled.refuse(strings.Index(filled.text, ref.Prefix), "a stack value is where no variable can stand")
		}
	}
	return Script{Text: text, Uses: slices.Sorted(maps.Keys(f.uses))}, f.notes, nil
}

func (f *filler) variable(word string) string {
	f.uses[f.Names[word]] = true
	return "${" + f.Names[word] + "}"
}

func (f *filler) quoted(word string) string { return `"` + f.variable(word) + `"` }

func (f *filler) fail(node syntax.Node, where string) {
	if f.err == nil {
		f.err = f.refuse(start(node), "a stack value is "+where+", where no variable can stand")
	}
}

func (f *filler) visit(t trail) bool {
	switch node := t.up(0).(type) {
	case *syntax.Redirect:
		return f.hereDocument(node, t)
	case *syntax.ParamExp:
		// The parser's own walk leaves out the bounds of ${name:offset:length}.
		if node.Slice != nil {
			for _, bound := range []syntax.ArithmExpr{node.Slice.Offset, node.Slice.Length} {
				if bound != nil {
					walk(&syntax.ParenArithm{X: bound}, f.visit)
				}
			}
		}
	case *syntax.FuncDecl:
		if printsFunction().MatchString(f.text) && ref.In(f.source(node)) {
			f.fail(node, "in a function that declare -f may pass to another shell")
		}
	case *syntax.SglQuoted:
		if ref.In(node.Value) {
			f.edits = append(f.edits, replacing(node, f.singleQuoted(node, t)))
		}
	case *syntax.Lit:
		if ref.In(node.Value) {
			f.literal(node, t)
		}
	}
	return true
}

// hereDocument opens a quoted here-document to expansion, and escapes all else in it.
func (f *filler) hereDocument(r *syntax.Redirect, t trail) (goInside bool) {
	if r.Op != syntax.Hdoc && r.Op != syntax.DashHdoc {
		return true
	}
	delimiter := shell.Text(r.Word)
	switch {
	case ref.In(delimiter):
		f.fail(r, "in a here-document's delimiter")
	case delimiter == f.source(r.Word):
		return true
	case r.Hdoc == nil || !ref.In(r.Hdoc.Lit()):
	case !plainWord().MatchString(delimiter) || inBackquotes(t):
		f.fail(r, "in a here-document that must stay quoted")
	default:
		body := f.source(r.Hdoc)
		escaped := strings.NewReplacer(`\`, `\\`, "$", `\$`, "`", "\\`").Replace(body)
		f.edits = append(f.edits, replacing(r.Word, delimiter), replacing(r.Hdoc, ref.ReplaceFunc(escaped, f.variable)))
	}
	return false
}

func inBackquotes(t trail) bool {
	return slices.ContainsFunc(t, func(node syntax.Node) bool {
		substitution, is := node.(*syntax.CmdSubst)
		return is && substitution.Backquotes
	})
}

func (f *filler) singleQuoted(node *syntax.SglQuoted, t trail) string {
	source := f.source(node)
	if placeOf(t) == inQuotes { // As in "${name:-'text'}", where the single quotes are text.
		return ref.ReplaceFunc(source, f.variable)
	}
	if !strings.ContainsAny(node.Value, "$`\\\"!") {
		return `"` + ref.ReplaceFunc(node.Value, f.variable) + `"`
	}
	opening, inner, _ := strings.Cut(source[:len(source)-1], "'")
	var out strings.Builder
	at := 0
	text := func(upTo int) {
		if upTo > at {
			out.WriteString(opening + "'" + inner[at:upTo] + "'")
		}
	}
	for _, match := range escapedValue().FindAllStringSubmatchIndex(inner, -1) {
		if node.Dollar && (match[3]-match[2])%2 == 1 {
			f.fail(node, "part of an escape")
		}
		text(match[4])
		out.WriteString(f.quoted(inner[match[4]:match[5]]))
		at = match[5]
	}
	text(len(inner))
	return out.String()
}

func (f *filler) literal(node *syntax.Lit, t trail) {
	source, place := f.source(node), placeOf(t)
	word, _ := t.up(1).(*syntax.Word)
	alone := word != nil && len(word.Parts) == 1
	switch {
	case place == inName:
		f.fail(node, "in the name of a variable or a function")
		return
	case place != bare:
	case alone && wholeValue().MatchString(source):
		f.edits = append(f.edits, replacing(node, f.wholeWord(source, t)))
		return
	case alone && numberRange().MatchString(source):
		f.edits = append(f.edits, replacing(node, ref.ReplaceFunc(numberRange().ReplaceAllString(source, "$$(seq $1 $2)"), f.quoted)))
		return
	case word != nil && word.Parts[0] == node && homeOfValue().MatchString(source):
		// The shell looks for ~user before it expands variables.
		source = homeOfValue().ReplaceAllString(source, `"$$(getent passwd $1 | cut -d: -f6)"$2`)
	case earlyValue().MatchString(source):
		f.fail(node, "in a range or after a tilde")
	}
	f.edits = append(f.edits, replacing(node, escapedValue().ReplaceAllStringFunc(source, func(match string) string {
		value := strings.TrimLeft(match, `\`)
		slashes := match[:len(match)-len(value)]
		if slashes != "" && inBackquotes(t) {
			f.fail(node, "after a backslash between backquotes")
		}
		// An odd backslash is text in quotes, and does nothing to a letter outside them.
		if odd := len(slashes) % 2; place == inQuotes {
			slashes += slashes[:odd]
		} else {
			slashes = slashes[odd:]
		}
		if place == bare {
			return slashes + f.quoted(value)
		}
		return slashes + f.variable(value)
	})))
}

// wholeWord is for a value with no quotes and nothing beside it, which CloudFormation
// could have turned into several words, or into commands.
func (f *filler) wholeWord(value string, t trail) string {
	name, isList := f.Names[value], false
	switch parent := t.up(2).(type) {
	case *syntax.WordIter, *syntax.ArrayElem:
		return f.variable(value)
	case *syntax.CallExpr:
		if len(parent.Args) == 1 {
			f.notes = append(f.notes, f.note(start(parent), name+" stands for a whole command, so the script runs it with eval"))
			return "eval " + f.quoted(value)
		}
		words, args := command(t.up(3))
		isList = f.Lists[value] || listName().MatchString(name) || parent.Args[0] == t.up(1) ||
			slices.ContainsFunc(packagesOf(words), func(i int) bool { return args[i] == t.up(1) })
	}
	if !isList {
		return f.quoted(value)
	}
	f.notes = append(f.notes, f.note(start(t.up(0)), name+" may hold several words, so it is not quoted; quotes within its value are now plain text"))
	return f.variable(value)
}
