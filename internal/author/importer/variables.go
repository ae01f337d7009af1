package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/author/importer/scripts"
	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/format/cfnexpr"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/rule"
)

// variable is a stack value, and the entry of env or of secrets that takes its place.
type variable struct {
	name string
	at   diag.Position
	// value is that of an entry of env, and secret that of an entry of secrets.
	value  cfnexpr.Expr
	secret *secret
	// caveat is reported if the variable is used.
	caveat *diag.Finding
	used   bool
}

// variables names each stack value once, for all the files.
type variables struct {
	*source

	// inOrder has them as they were met.
	inOrder        []*variable
	byWord, byName map[string]*variable
	// ownText is all the text in which a name may already mean something.
	ownText string
}

func newVariables(from *source) *variables {
	vs := &variables{source: from, byWord: map[string]*variable{}, byName: map[string]*variable{}}
	var text strings.Builder
	text.Write(from.userData)
	if from.template != nil {
		for _, r := range from.template.Resources {
			for node := range r.Get("Metadata").All() {
				text.WriteString("\n" + node.Text)
			}
		}
		for node := range from.holder.Node.All() {
			if name, argument := cfntemplate.Function(node); name == "Fn::If" {
				text.Write(argument.JSON())
			}
		}
	}
	vs.ownText = text.String()
	return vs
}

// of is nil for a word that only looks like a stack value.
func (vs *variables) of(word string) *variable {
	if v, known := vs.byWord[word]; known || vs.evaluator == nil || vs.evaluator.Name(word) == "" {
		return v
	}
	v, wanted := vs.read(word)
	return vs.add(word, wanted, v)
}

func (vs *variables) add(word, wanted string, v *variable) *variable {
	name := upperSnake(wanted)
	if vs.isTaken(name) {
		name = "CFN_" + name
	}
	v.name = name
	for number := 2; vs.isTaken(v.name); number++ {
		v.name = fmt.Sprintf("%s_%d", name, number)
	}
	vs.inOrder, vs.byWord[word], vs.byName[v.name] = append(vs.inOrder, v), v, v
	return v
}

// steersPrograms matches the names that the shell, the agent or common programs act on. Every step gets all of env.
var steersPrograms = lazyregexp.New(`^(\d.*|(AWS|LIFTOFF|BASH|LD|LC|SSH|GIT|PIP|NPM|CURL|SYSTEMD|XDG)_.*|.*_PROXY|PYTHON.*|PS\d|` +
	`PATH|HOME|USER|USERNAME|LOGNAME|SHELL|ENV|IFS|PWD|OLDPWD|CDPATH|LANG|LANGUAGE|TERM|TZ|TMPDIR|HOSTNAME|HOSTTYPE|UID|EUID|PPID|GROUPS|` +
	`RANDOM|SECONDS|LINENO|REPLY|OPTARG|OPTIND|EDITOR|PAGER|MAIL|DEBUG|PORT|BASH|SHELLOPTS|GZIP|)$`)

func (vs *variables) isTaken(name string) bool {
	return vs.byName[name] != nil || steersPrograms().MatchString(name) || scripts.Mentions(vs.ownText, name)
}

var (
	wordStart    = lazyregexp.New(`([a-z])([A-Z])|([A-Z0-9])([A-Z][a-z]{2})|([0-9])([A-Z][a-z])`)
	notWordChars = lazyregexp.New(`[^A-Za-z0-9]+`)
)

// upperSnake writes DBSubnetIDs as DB_SUBNET_IDS.
func upperSnake(name string) string {
	name = wordStart().ReplaceAllString(strings.TrimPrefix(name, "AWS::"), "$1$3${5}_$2$4$6")
	return cmp.Or(strings.ToUpper(strings.Trim(notWordChars().ReplaceAllString(name, "_"), "_")), "VALUE")
}

// read works out what a word stands for, and what to call it.
func (vs *variables) read(word string) (v *variable, wanted string) {
	name, call := vs.evaluator.Name(word), vs.evaluator.Call(word)
	v = &variable{at: vs.placeOf(name)}
	switch {
	case call != nil:
		v.at = call.At
	case strings.HasPrefix(name, "{{resolve:"):
		return v, vs.readDynamic(v, name)
	case vs.template.Parameters[name].NoEcho:
		vs.readNoEcho(v, name)
		return v, name
	default:
		v.value = cfnexpr.Expr{Op: cfnexpr.Ref, Text: name}
		return v, name
	}
	mentions := cfntemplate.Mentions(call)
	expr, translates := expressionOf(call)
	wanted = strings.TrimPrefix(name, "Fn::")
	if len(mentions) > 0 {
		wanted = mentions[0] + " " + wanted
	}
	if translates {
		v.value, wanted = expr, cmp.Or(nameFor(expr), wanted)
	}
	if i := slices.IndexFunc(mentions, func(id string) bool { return vs.template.Parameters[id].NoEcho }); i >= 0 {
		vs.askToStore(v, wanted, fmt.Sprintf("what %s makes of the NoEcho parameter %s", name, mentions[i]))
	} else if !translates {
		parameter := notWordChars().ReplaceAllString(strings.TrimPrefix(wanted, "AWS::"), "")
		for vs.template.Defines(parameter) || slices.ContainsFunc(vs.inOrder, func(other *variable) bool { return other.value.Text == parameter }) {
			parameter += "Value"
		}
		v.value = cfnexpr.Expr{Op: cfnexpr.Ref, Text: parameter}
		v.caveat = new(rule.ImportUntranslated.At(v.at, "work it out in the script from what it refers to, or build with --set "+parameter+"=VALUE",
			"a spec cannot hold %s, so {ref: %s} stands in its place", flow(cfntemplate.LongForm(call)), parameter))
	}
	return v, wanted
}

// nameFor is the most telling word of a function, or empty.
func nameFor(e cfnexpr.Expr) string {
	switch e.Op {
	case cfnexpr.Text, cfnexpr.Ref:
		return e.Text
	case cfnexpr.If:
		return cmp.Or(firstRef(e), e.Text+" value")
	case cfnexpr.FindInMap:
		return nameFor(e.Args[2])
	case cfnexpr.ImportValue:
		var texts []string
		for _, part := range e.All() {
			if part.Op == cfnexpr.Text {
				texts = append(texts, part.Text)
			}
		}
		return cmp.Or(strings.Join(texts, " "), firstRef(e))
	default:
		return firstRef(e)
	}
}

func firstRef(e cfnexpr.Expr) string {
	for _, part := range e.All() {
		if part.Op == cfnexpr.Ref {
			return part.Text
		}
	}
	return ""
}

// placeOf is the first use of a reference in the user data, or else the user data's own place.
func (vs *variables) placeOf(name string) diag.Position {
	for _, use := range vs.cases[0].References {
		if use.Name == name {
			return use.At()
		}
	}
	return cmp.Or(vs.parameterAt(name), vs.at)
}

func (vs *variables) parameterAt(name string) diag.Position {
	if node := vs.template.Root.Get("Parameters").Get(name); node != nil {
		return node.At
	}
	return diag.Position{}
}

// condition gives a word that is true or false as the template's condition is.
func (vs *variables) condition(name string) string {
	word := ref.Named("If:" + name)
	if vs.byWord[word] == nil {
		vs.add(word, name, &variable{value: cfnexpr.Expr{Op: cfnexpr.If, Text: name, Args: []cfnexpr.Expr{{Text: "true"}, {Text: "false"}}}})
	}
	return word
}

// namesIn names the stack values of a text, and does not yet count them as used.
func (vs *variables) namesIn(text string) scripts.Names {
	names := scripts.Names{}
	for _, word := range ref.Words(text) {
		if v := vs.of(word); v != nil {
			names[word] = v.name
		}
	}
	return names
}

// use gives the variables a place in the spec, and says which of them are secrets.
func (vs *variables) use(names ...string) (secrets []string) {
	for _, name := range names {
		v := vs.byName[name]
		if v.used = true; v.secret != nil && !slices.Contains(secrets, name) {
			secrets = append(secrets, name)
		}
	}
	return secrets
}

// rendered writes each stack value as the ${NAME} that a file's render replaces.
func (vs *variables) rendered(text string) (_ string, secrets []string) {
	var names []string
	text = ref.ReplaceFunc(text, func(word string) string {
		v := vs.of(word)
		if v == nil {
			return word
		}
		names = append(names, v.name)
		return "${" + v.name + "}"
	})
	return text, vs.use(names...)
}

// hasValues reports whether the text has a stack value.
func (vs *variables) hasValues(text string) bool { return len(vs.namesIn(text)) > 0 }

// expression is text with stack values in it, as a value of the spec. It fails if one of them is a secret, or unknown.
func (vs *variables) expression(text string) (_ cfnexpr.Expr, ok bool) {
	var parts []cfnexpr.Expr
	for _, word := range ref.Words(text) {
		v := vs.of(word)
		if v == nil || v.secret != nil || v.caveat != nil {
			return cfnexpr.Expr{}, false
		}
		var before string
		before, text, _ = strings.Cut(text, word)
		parts = append(parts, cfnexpr.Expr{Text: before}, v.value)
	}
	return cfnexpr.Concat(append(parts, cfnexpr.Expr{Text: text})...), true
}
