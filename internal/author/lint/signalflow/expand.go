package signalflow

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/liftoff/liftoff/internal/format/selfsignal"
	"github.com/liftoff/liftoff/internal/format/shell"
)

// maxValue keeps variables that double each other from growing without end.
const maxValue = 4096

// expander expands the words of one command, in their order.
type expander struct {
	tracer *tracer
	scope  scope
	state  state
	// status is $?, which in bash a $(…) changes for the words after it.
	status value
}

func (t *tracer) expander(s state, c scope) *expander {
	return &expander{tracer: t, scope: c, state: s, status: s.status}
}

func (e *expander) fields(words []*syntax.Word) (fields []value) {
	for _, word := range words {
		if !e.tracer.spend(1) {
			return nil
		}
		switch parameter, splits := shell.Parameter(word); {
		case shell.PlainName(parameter) == "@" && e.scope.frame != nil:
			if e.tracer.spend(len(e.arguments())) {
				fields = append(fields, e.arguments()...)
			}
		case splits:
			whole := e.word(word)
			for field := range strings.FieldsSeq(whole.text) {
				fields = append(fields, whole.with(field))
			}
		default:
			fields = append(fields, e.word(word))
		}
	}
	return fields
}

func (e *expander) arguments() []value {
	args := e.scope.frame.args
	return args[min(e.state.shifted, len(args)):]
}

func (e *expander) word(word *syntax.Word) (whole value) {
	for text, expansion := range shell.Pieces(word) {
		piece := value{text: text}
		if expansion != nil {
			piece = e.part(expansion)
		}
		whole = e.joined(whole, piece)
	}
	return whole
}

func (e *expander) joined(a, b value) value {
	whole := value{text: unknown, masks: max(a.masks, b.masks), failed: a.failed || b.failed, computed: a.computed || b.computed}
	if size := len(a.text) + len(b.text); e.tracer.spend(1+size/16) && size <= maxValue {
		whole.text = a.text + b.text
	}
	return whole
}

func (e *expander) part(part syntax.WordPart) value {
	switch part := part.(type) {
	case *syntax.ParamExp:
		return e.parameter(part)
	case *syntax.CmdSubst:
		e.opaque(part)
		if !e.tracer.POSIX {
			e.status = value{text: "0", masks: aSubstitution, computed: true}
		}
		return value{text: shell.LookedUp(part)}
	}
	return e.opaque(part)
}

func (e *expander) parameter(p *syntax.ParamExp) value {
	bare := *p
	if bare.Exp, bare.Index = nil, nil; shell.PlainName(&bare) == "" {
		return e.opaque(p)
	}
	content := e.lookUp(p.Param.Value)
	if index, _ := p.Index.(*syntax.Word); p.Index != nil {
		whole := index != nil && (index.Lit() == "@" || index.Lit() == "*")
		if first := index != nil && index.Lit() == "0"; p.Param.Value == "PIPESTATUS" && !first || p.Param.Value != "PIPESTATUS" && !whole {
			return e.opaque(p)
		}
	}
	if p.Exp == nil {
		return content
	}
	switch p.Exp.Op {
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull:
		fallback := e.word(p.Exp.Word)
		if content.text == "" || content.text == unknown && selfsignal.MaySignal(fallback.text) {
			content = fallback
		}
		if p.Exp.Op == syntax.AssignUnset || p.Exp.Op == syntax.AssignUnsetOrNull {
			e.state = e.tracer.assigned(e.state, p.Param.Value, content)
		}
		return content
	case syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		return content
	}
	return e.opaque(p)
}

func (e *expander) lookUp(name string) value {
	position, err := strconv.Atoi(name)
	slot, followed := e.tracer.slots[name]
	switch {
	case name == "?":
		return e.status
	case name == "PIPESTATUS":
		return e.state.firstStatus
	case followed:
		return e.state.variable(slot)
	case err != nil || position < 1 || e.scope.frame == nil:
		return value{text: unknown}
	case position <= len(e.arguments()):
		return e.arguments()[position-1]
	}
	return value{}
}

// opaque stands for something that is not worked out. A failure whose status it
// reads counts as seen, and what it may assign becomes unknown.
func (e *expander) opaque(root syntax.Node) value {
	e.scan(root, false)
	return value{text: unknown}
}

func (e *expander) scan(root syntax.Node, arithmetic bool) {
	syntax.Walk(root, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.ParamExp:
			if node.Param != nil {
				e.read(node.Param.Value)
			}
		case *syntax.Lit:
			if arithmetic {
				e.read(node.Value)
			}
		case *syntax.ArithmExp, *syntax.LetClause, *syntax.BinaryArithm, *syntax.UnaryArithm:
			if !arithmetic {
				e.scan(node, true)
				return false
			}
			if target := assignedBy(node); target != "" {
				e.read(target)
				e.state = e.tracer.assigned(e.state, target, value{text: unknown})
			}
		}
		return e.tracer.spend(1)
	})
}

func (e *expander) read(name string) {
	e.state = e.state.looked(value{failed: e.lookUp(name).failed || name == "PIPESTATUS" && e.state.fresh})
}

// assignedBy is the variable that arithmetic changes, if any.
func assignedBy(node syntax.Node) string {
	var target syntax.ArithmExpr
	switch node := node.(type) {
	case *syntax.BinaryArithm:
		if _, compares := arithmeticTests[node.Op]; !compares && strings.HasSuffix(node.Op.String(), "=") {
			target = node.X
		}
	case *syntax.UnaryArithm:
		if node.Op == syntax.Inc || node.Op == syntax.Dec {
			target = node.X
		}
	}
	if word, is := target.(*syntax.Word); is {
		return word.Lit()
	}
	return ""
}

// assignment gives an array as its elements with spaces between.
func (e *expander) assignment(assign *syntax.Assign) value {
	content := e.word(assign.Value)
	if assign.Array != nil {
		for _, element := range assign.Array.Elems {
			content = e.joined(e.joined(content, value{text: " "}), e.word(element.Value))
		}
		// Its elements are not followed one by one.
		e.state = e.state.looked(value{failed: content.failed})
	}
	if assign.Index != nil {
		e.state = e.state.looked(content)
		return value{text: unknown}
	}
	if assign.Append {
		return e.joined(e.lookUp(assign.Name.Value), content)
	}
	return content
}
