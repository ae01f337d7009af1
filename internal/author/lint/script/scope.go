package script

import (
	"math"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/shell"
)

// envFile has the plan's env. The boothook writes it before any script runs.
const envFile = "/etc/liftoff/env"

// never is an offset after all others.
const never = math.MaxUint

// scope is what one script does to its variables. Offsets are those of the first time.
type scope struct {
	// set has the offset from which a name has a value, or has been tested for one.
	set map[string]uint
	// declared have been named with no sure value, and exported reach other programs.
	declared, exported map[string]bool
	exportsAll         bool
	// loads is where it takes in variables that cannot be listed, and sourcesEnv where those of the plan.
	loads, sourcesEnv uint
	// setsArguments says that $1 may have a value.
	setsArguments bool
}

func scopeOf(file *syntax.File) *scope {
	s := &scope{set: map[string]uint{}, declared: map[string]bool{}, exported: map[string]bool{}, loads: never, sourcesEnv: never}
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.CallExpr:
			s.noteCall(node)
		case *syntax.DeclClause:
			s.noteDeclaration(node)
		case *syntax.WordIter:
			s.assign(node.Name.Value, node.Pos())
		case *syntax.ParamExp:
			s.noteDefault(node)
		case *syntax.UnaryTest:
			if node.Op == syntax.TsEmpStr || node.Op == syntax.TsNempStr || node.Op == syntax.TsVarSet {
				s.noteTest(node.X)
			}
		case *syntax.BinaryArithm:
			s.noteOperand(node.X)
		case *syntax.UnaryArithm:
			s.noteOperand(node.X)
		case *syntax.Redirect:
			if node.N != nil {
				s.assign(strings.Trim(node.N.Value, "{}"), node.Pos())
			}
		case *syntax.CoprocClause:
			s.load(node.Pos())
		}
	}
	return s
}

func (s *scope) assign(name string, at syntax.Pos) {
	if ref.In(name) {
		s.load(at)
	} else if first, has := s.set[name]; !has || at.Offset() < first {
		s.set[name] = at.Offset()
	}
}

func (s *scope) load(at syntax.Pos) { s.loads = min(s.loads, at.Offset()) }

func (s *scope) names(name string) bool {
	_, has := s.set[name]
	return has || s.declared[name]
}

func (s *scope) noteOperand(operand syntax.ArithmExpr) {
	if word, is := operand.(*syntax.Word); is {
		s.declared[word.Lit()] = true
	}
}

func (s *scope) noteDefault(p *syntax.ParamExp) {
	if p.Param == nil || !hasDefault(p) {
		return
	}
	if s.declared[p.Param.Value] = true; p.Exp.Op == syntax.AssignUnset || p.Exp.Op == syntax.AssignUnsetOrNull {
		s.assign(p.Param.Value, p.Pos())
	}
}

// hasDefault reports an expansion that says what to do if the variable is unset.
func hasDefault(p *syntax.ParamExp) bool {
	return p.Exp != nil && strings.ContainsAny(p.Exp.Op.String(), "-=+?")
}

// noteTest takes the operand of -z or its like, with which the author allows for no value.
func (s *scope) noteTest(operand syntax.Node) {
	if word, is := operand.(*syntax.Word); is {
		if p, _ := shell.Parameter(word); p != nil && p.Param != nil {
			s.assign(p.Param.Value, word.Pos())
		} else if word.Lit() != "" {
			s.assign(word.Lit(), word.Pos())
		}
	}
}

func (s *scope) noteDeclaration(clause *syntax.DeclClause) {
	exports := clause.Variant.Value == "export"
	for _, arg := range clause.Args {
		if arg.Name != nil {
			if s.declared[arg.Name.Value] = true; !arg.Naked {
				s.assign(arg.Name.Value, arg.End())
			}
			s.exported[arg.Name.Value] = s.exported[arg.Name.Value] || exports
			continue
		}
		text := shell.Text(arg.Value)
		name, _, _ := strings.Cut(text, "=")
		exports = exports || shell.HasLetter(text, "x")
		s.assign(name, arg.End())
		s.exported[name] = true
	}
}

func (s *scope) noteCall(call *syntax.CallExpr) {
	for _, assign := range call.Assigns {
		if assign.Name == nil {
			continue
		}
		if name := assign.Name.Value; len(call.Args) == 0 {
			s.assign(name, assign.End())
		} else {
			s.declared[name], s.exported[name] = true, true
		}
	}
	cmd := commandOf(call)
	switch {
	case len(call.Args) == 0:
	case cmd.is(".", "source") && cmd.has(envFile):
		s.sourcesEnv = min(s.sourcesEnv, call.End().Offset())
	case cmd.is(".", "source", "eval"), isPlaceholder(call.Args[0]):
		s.load(call.End())
	case cmd.is("read", "mapfile", "readarray", "getopts", "let", "export"), cmd.is("printf") && cmd.has("-v"), cmd.is("wait") && cmd.has("-p"):
		for _, arg := range cmd.args {
			name, _, _ := strings.Cut(arg, "=")
			s.assign(name, call.Pos())
		}
	case cmd.is("[", "test"):
		for i, word := range call.Args[:len(call.Args)-1] {
			if slices.Contains([]string{"-z", "-n", "-v"}, word.Lit()) {
				s.noteTest(call.Args[i+1])
			}
		}
	case cmd.is("set"):
		s.exportsAll = s.exportsAll || cmd.hasLetter("a") || cmd.has("allexport")
		s.setsArguments = s.setsArguments || cmd.has("--") || len(cmd.args) > 0 && !strings.ContainsAny(cmd.args[0], "-+")
	}
}

// isPlaceholder reports a word for which a template may put any commands.
func isPlaceholder(word *syntax.Word) bool { return ref.Starts(word.Lit()) }
