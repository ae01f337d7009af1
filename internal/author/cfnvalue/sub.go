package cfnvalue

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/liftoff/liftoff/internal/author/build"
	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/format/cfnexpr"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// substitution is the Fn::Sub that joins the pieces.
func substitution(pieces []build.Piece) *yamlx.Node {
	v := variables{mapping: &yamlx.Node{Kind: yamlx.Mapping}, taken: map[string]bool{}, names: map[string]string{}}
	for _, piece := range pieces {
		v.taken[piece.Ref] = true // A variable would hide the ref of its name.
	}
	var template strings.Builder
	for _, piece := range pieces {
		switch {
		case piece.Ref != "":
			template.WriteString("${" + piece.Ref + "}")
		case piece.Function != nil:
			template.WriteString(v.use(firstRef([]build.Piece{piece})+"Value", piece.Function.Function()))
		case piece.Base64 != nil:
			template.WriteString(v.use(firstRef(piece.Base64)+"Base64", encoded(piece.Base64)))
		default:
			template.WriteString(v.escape(piece.Text))
		}
	}
	if len(v.mapping.Pairs) == 0 {
		return cfnexpr.Call("Fn::Sub", text(template.String()))
	}
	return cfnexpr.Call("Fn::Sub", cfntemplate.List(text(template.String()), v.mapping))
}

// variables is the map of one Fn::Sub.
type variables struct {
	mapping *yamlx.Node
	taken   map[string]bool
	// names has each variable's name by the Identity of its value.
	names map[string]string
}

// use gives the text that stands for a value.
func (v variables) use(stem string, value *yamlx.Node) string {
	identity := value.Identity()
	name, known := v.names[identity]
	if !known {
		name = stem
		for n := 2; v.taken[name]; n++ {
			name = stem + strconv.Itoa(n)
		}
		v.taken[name], v.names[identity] = true, name
		v.mapping.Pairs = append(v.mapping.Pairs, yamlx.Pair{Key: cfnexpr.Word(name), Value: value})
	}
	return "${" + name + "}"
}

// escape writes text so that Fn::Sub gives it back.
//
// ${!…} is documented only for a plain, closed ${…}, so any other gets its dollar sign
// from a variable. So does a space at the end of a line: editors trim those, and
// with one the YAML could not be a block.
func (v variables) escape(literal string) string {
	return regexp.MustCompile(`\$\{([^${}\n]+\})?| \n`).ReplaceAllStringFunc(literal, func(match string) string {
		switch match {
		case " \n":
			return v.use("Space", text(" ")) + "\n"
		case "${":
			return v.use("Dollar", text("$")) + "{"
		}
		return "${!" + match[len("${"):]
	})
}

// firstRef is the name of the first ref among the pieces, as letters and digits.
func firstRef(pieces []build.Piece) string {
	for _, piece := range pieces {
		name := piece.Ref
		if piece.Function != nil {
			all := piece.Function.All()
			name = all[slices.IndexFunc(all, func(e cfnexpr.Expr) bool { return e.Name() != "" })].Name()
		}
		if name != "" {
			return regexp.MustCompile(`AWS::|[^A-Za-z0-9]`).ReplaceAllString(name, "")
		}
	}
	return ""
}
