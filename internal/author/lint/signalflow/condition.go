package signalflow

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/selfsignal"
)

// truth is ordered so that min is "and", and max is "or".
type truth int8

const (
	no truth = iota - 1
	maybe
	yes
)

func truthOf(holds bool) truth {
	if holds {
		return yes
	}
	return no
}

// answer gives the states after a test.
func (e *expander) answer(holds truth) []state {
	if holds == maybe {
		return []state{e.state.answered(true), e.state.answered(false)}
	}
	return []state{e.state.answered(holds == yes)}
}

// isPlain reports a value that is just its text, whatever the template's refs hold.
func isPlain(v value) bool {
	return !strings.ContainsAny(v.text, nonzero+"*?[{") && !ref.In(v.text)
}

// testWords decides [ and test.
func (e *expander) testWords(name string, args []value) truth {
	if name == "[" && len(args) > 0 {
		args = args[:len(args)-1]
	}
	for _, arg := range args {
		e.state = e.state.looked(arg)
	}
	sign := yes
	if len(args) > 1 && args[0].text == "!" {
		sign, args = no, args[1:]
	}
	switch len(args) {
	case 0:
		return no
	case 1:
		return sign * unary("-n", args[0])
	case 2:
		return sign * unary(args[0].text, args[1])
	case 3:
		return sign * compare(args[0], args[1].text, args[2])
	}
	return maybe
}

// test decides [[.
func (e *expander) test(expression syntax.TestExpr) truth {
	switch node := expression.(type) {
	case *syntax.ParenTest:
		return e.test(node.X)
	case *syntax.UnaryTest:
		if node.Op == syntax.TsNot {
			return -e.test(node.X)
		}
		return unary(node.Op.String(), e.operand(node.X))
	case *syntax.BinaryTest:
		switch operator := node.Op.String(); {
		case node.Op == syntax.AndTest:
			return min(e.test(node.X), e.test(node.Y))
		case node.Op == syntax.OrTest:
			return max(e.test(node.X), e.test(node.Y))
		case strings.HasPrefix(operator, "-"):
			return compare(e.number(node.X), operator, e.number(node.Y))
		default:
			return compare(e.operand(node.X), operator, e.operand(node.Y))
		}
	}
	return unary("-n", e.operand(expression))
}

func (e *expander) operand(node syntax.Node) value {
	word, is := node.(*syntax.Word)
	if !is {
		return e.opaque(node)
	}
	content := e.word(word)
	e.state = e.state.looked(content)
	return content
}

// number is an operand where a bare name means a variable.
func (e *expander) number(node syntax.Node) value {
	content := e.operand(node)
	if syntax.ValidName(content.text) {
		content = e.lookUp(content.text)
		e.state = e.state.looked(content)
	}
	return content.with(cmp.Or(content.text, "0"))
}

var arithmeticTests = map[syntax.BinAritOperator]string{
	syntax.Eql: "-eq", syntax.Neq: "-ne", syntax.Lss: "-lt", syntax.Leq: "-le", syntax.Gtr: "-gt", syntax.Geq: "-ge",
}

// arithmeticTest decides ((. One that only counts is taken to succeed.
func (e *expander) arithmeticTest(expression syntax.ArithmExpr) truth {
	if expression == nil {
		return no
	}
	if node, is := expression.(*syntax.BinaryArithm); is && arithmeticTests[node.Op] != "" {
		return compare(e.number(node.X), arithmeticTests[node.Op], e.number(node.Y))
	}
	holds := compare(e.number(expression), "-ne", value{text: "0"})
	if assignedBy(expression) != "" && !e.scope.tested {
		return yes
	}
	return holds
}

func unary(operator string, operand value) truth {
	empty := truthOf(operand.text == "")
	if known := strings.ReplaceAll(operand.text, unknown, ""); known == "" && operand.text != "" || ref.In(known) {
		empty = maybe
	}
	switch operator {
	case "-z":
		return empty
	case "-n":
		return -empty
	}
	return maybe
}

func match(subject, pattern value) truth {
	if pattern.text == "*" {
		return yes
	}
	return compare(subject, "=", pattern)
}

func compare(a value, operator string, b value) truth {
	switch {
	case b.text == nonzero && a.text != nonzero:
		return forAnyFailure(a, func(status value) truth { return compare(a, operator, status) })
	case a.text == nonzero && b.text != nonzero:
		return forAnyFailure(b, func(status value) truth { return compare(status, operator, b) })
	case !isPlain(a) || !isPlain(b):
		return maybe
	case operator == "=", operator == "==":
		return truthOf(a.text == b.text)
	case operator == "!=":
		return truthOf(a.text != b.text)
	}
	x, errX := strconv.Atoi(a.text)
	y, errY := strconv.Atoi(b.text)
	orders, numeric := numericTests[operator]
	if errX != nil || errY != nil || !numeric {
		return maybe
	}
	return truthOf(slices.Contains(orders, cmp.Compare(x, y)))
}

// numericTests has the results of cmp.Compare for which each holds.
var numericTests = map[string][]int{"-eq": {0}, "-ne": {-1, 1}, "-lt": {-1}, "-le": {-1, 0}, "-gt": {1}, "-ge": {0, 1}}

// forAnyFailure decides a comparison with other if all failing statuses agree.
func forAnyFailure(other value, holds func(status value) truth) truth {
	result := holds(value{text: "1"})
	if holds(value{text: "255"}) != result || other.asStatus() == selfsignal.Failure && holds(other) != result {
		return maybe
	}
	return result
}
