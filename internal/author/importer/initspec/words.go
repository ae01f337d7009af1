package initspec

import (
	"strings"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/shell"
)

var (
	bareWord          = lazyregexp.New(`^[\w@%+=:,./-]+$`)
	inDoubleQuotes    = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "`", "\\`", `$`, `\$`)
	variableName      = lazyregexp.New(`^[A-Za-z_]\w*$`)
	renderedReference = lazyregexp.New(`\$\{(\w+)\}`)
)

// words gives a line of shell with exactly these words, quoted only where they need it.
// A stack value stands in double quotes, ready for [translation.fill].
func words(list ...string) string {
	quoted := make([]string, len(list))
	for i, word := range list {
		switch {
		case ref.In(word):
			quoted[i] = `"` + inDoubleQuotes.Replace(word) + `"`
		case bareWord().MatchString(word):
			quoted[i] = word
		default:
			quoted[i] = shell.Quote(word)
		}
	}
	return strings.Join(quoted, " ")
}

// fill writes each stack value as ${NAME}, which suits both double quotes and a rendered file.
func (t *translation) fill(text string) (filled string, secrets []string) {
	filled = ref.ReplaceFunc(text, func(word string) string { return "${" + t.variable(word, &secrets) + "}" })
	return filled, secrets
}

// variable names a stack value, and adds the name to secrets if it is one.
func (t *translation) variable(word string, secrets *[]string) string {
	name, secret := t.in.Variable(word)
	if t.variables[name] = true; secret {
		*secrets = appendNew(*secrets, name)
	}
	return name
}
