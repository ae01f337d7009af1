// Package cfnexpr is a spec's value that a stack works out: {ref: NAME}, {sub: TEXT},
// or CloudFormation's own functions. It reads one, fills in what is known, and writes the rest.
package cfnexpr

import (
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/ref"
)

// Op is what an expression does.
type Op string

// The operations. Each but Text and List is named as CloudFormation's short form is.
const (
	Text        Op = ""            // Text stands for itself.
	List        Op = "List"        // Args are the items.
	Ref         Op = "Ref"         // Text is a NAME or NAME.ATTRIBUTE.
	Sub         Op = "Sub"         // Args are joined with nothing between them.
	Join        Op = "Join"        // Text goes between the items of the list Args[0].
	ImportValue Op = "ImportValue" // Args[0] names an export.
	FindInMap   Op = "FindInMap"   // Args name a mapping and two keys.
	If          Op = "If"          // Text names a condition, which picks one of two Args.
)

// Expr is an expression. It is never changed in place.
type Expr struct {
	Op   Op     `json:",omitempty"`
	Text string `json:",omitempty"`
	Args []Expr `json:",omitempty"`
	// IsList marks what stands where a list belongs.
	IsList bool `json:",omitempty"`
	// At is where its name or text was written.
	At diag.Position `json:"-"`
}

// Concat joins expressions, in the simplest form that does so.
func Concat(parts ...Expr) Expr {
	var flat []Expr
	for _, part := range parts {
		inner := []Expr{part}
		if part.Op == Sub {
			inner = part.Args
		}
		for _, e := range inner {
			switch last := len(flat) - 1; {
			case e.Op == Text && last >= 0 && flat[last].Op == Text:
				flat[last].Text += e.Text
			case e.Op != Text || e.Text != "":
				flat = append(flat, e)
			}
		}
	}
	switch len(flat) {
	case 0:
		return Expr{}
	case 1:
		return flat[0]
	}
	return Expr{Op: Sub, Args: flat, At: flat[0].At}
}

// All lists the expression and each one within it.
func (e Expr) All() []Expr {
	all := []Expr{e}
	for _, arg := range e.Args {
		all = append(all, arg.All()...)
	}
	return all
}

// Name is what --set calls the one thing that e itself looks up. It is empty if e looks
// nothing up, or if what it looks up depends on a value that is not known yet.
func (e Expr) Name() string {
	switch e.Op {
	case Ref:
		return e.Text
	case If:
		return "If:" + e.Text
	case ImportValue, FindInMap:
		var keys []string
		for _, arg := range e.Args {
			if arg.Op != Text {
				return ""
			}
			keys = append(keys, arg.Text)
		}
		return string(e.Op) + ":" + strings.Join(keys, ".")
	default:
		return ""
	}
}

// Fill works out all that it can. It asks look about each expression that has a Name,
// the branch that a known condition rules out excepted. A condition holds if it is "true".
func (e Expr) Fill(look func(Expr) (value string, known bool)) Expr {
	if e.Op == If {
		if value, known := look(e); known && strings.EqualFold(value, "true") {
			return e.Args[0].Fill(look)
		} else if known {
			return e.Args[1].Fill(look)
		}
	}
	e.Args = slices.Clone(e.Args)
	for i, arg := range e.Args {
		e.Args[i] = arg.Fill(look)
	}
	switch {
	case e.Op == Sub:
		return Concat(e.Args...)
	case e.Op == Join:
		return e.joined()
	case e.Op == If || e.Name() == "":
		return e
	}
	value, known := look(e)
	if !known {
		return e
	}
	if !e.IsList {
		return Expr{Text: value, At: e.At}
	}
	list := Expr{Op: List, IsList: true, At: e.At}
	for item := range strings.SplitSeq(value, ",") { // As a CommaDelimitedList is read.
		list.Args = append(list.Args, Expr{Text: strings.TrimSpace(item), At: e.At})
	}
	return list
}

// joined makes a Sub of a Join whose items can be counted.
func (e Expr) joined() Expr {
	if e.Args[0].Op != List {
		return e
	}
	var parts []Expr
	for i, item := range e.Args[0].Args {
		if i > 0 {
			parts = append(parts, Expr{Text: e.Text, At: e.At})
		}
		parts = append(parts, item)
	}
	return Concat(parts...)
}

// Pattern is the text, with a word of package ref in the place of each unknown part.
func (e Expr) Pattern() string { return e.spell(ref.Named) }

// Unknowns gives each unknown part of the text as the name from which Pattern makes its word.
func (e Expr) Unknowns() (names []string) {
	e.spell(func(unknown string) string {
		names = append(names, unknown)
		return ""
	})
	return names
}

// String is for messages: a ref's name, or else much as the expression is written in a spec.
func (e Expr) String() string {
	switch e.Op {
	case Ref:
		return e.Text
	case Text, Sub:
		return e.spell(func(unknown string) string { return "${" + unknown + "}" })
	default:
	}
	var args []string
	if e.Op == If || e.Op == Join {
		args = append(args, e.Text)
	}
	for _, arg := range e.Args {
		args = append(args, Expr{Op: Sub, Args: []Expr{arg}}.String())
	}
	switch e.Op {
	case List:
		return "[" + strings.Join(args, ", ") + "]"
	case ImportValue:
		return "!ImportValue " + args[0]
	default:
		return "!" + string(e.Op) + " [" + strings.Join(args, ", ") + "]"
	}
}

func (e Expr) spell(word func(unknown string) string) string {
	switch e.Op {
	case Text:
		return e.Text
	case Sub:
		var text strings.Builder
		for _, part := range e.Args {
			text.WriteString(part.spell(word))
		}
		return text.String()
	default:
		return word(e.String())
	}
}
