package initspec

import (
	"path"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/format/initmeta"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// keep gives the step that calls liftoff's cfn-init, by a name that leads to it on every image.
func keep(in Input, reasons []Note) Result {
	program := slices.IndexFunc(in.Words, func(word string) bool { return path.Base(word) == initmeta.Helper })
	t := newTranslation(in)
	step := Step{Name: t.unique(initmeta.Helper, "")}
	step.Run, step.Secrets = t.fill(words(append([]string{"liftoff", initmeta.Helper}, in.Words[program+1:]...)...))
	return Result{Kept: true, Steps: []Step{step}, Notes: reasons}
}

var (
	// helperName is a program that reads the metadata later, or that signals.
	helperName = lazyregexp.New(`\bcfn-(?:hup|init|get-metadata|signal)(?:$|[^\w.-]|\.service|\.conf)`)
	hupName    = lazyregexp.New(`(?m)^[^#\n]*\bcfn-hup(?:$|[^\w.-]|\.service|\.conf)`)
)

// findHelpers goes by any mention, since keeping the metadata for no reason does no harm.
func (t *translation) findHelpers(configs []*initmeta.Config) {
	for _, config := range configs {
		for node := range config.Node.All() {
			if name := helperName().FindString(node.Text); name != "" {
				t.refuse(node.At, "%s uses %s", config.Path, helperOf(name))
				return
			}
		}
	}
	if len(configs) > 0 && hupName().MatchString(t.in.UserData) {
		t.refuse(t.in.At, "the user data uses cfn-hup")
	}
}

func helperOf(match string) string {
	return match[:strings.IndexFunc(match+" ", func(c rune) bool { return c != '-' && (c < 'a' || c > 'z') })]
}

// findUnknowns refuses a stack value that decides what a config does, and is not just text in it.
func (t *translation) findUnknowns(config *initmeta.Config) {
	var walk func(node *yamlx.Node, keys []string)
	walk = func(node *yamlx.Node, keys []string) {
		if ref.In(node.Text) && !takesText(keys) {
			t.refuse(node.At, "%s is known only when the stack is deployed", strings.Join(append([]string{config.Path}, keys...), "."))
		}
		for _, item := range node.Items {
			walk(item, keys)
		}
		for _, pair := range node.Pairs {
			walk(pair.Key, keys[:0:0])
			walk(pair.Value, append(slices.Clip(keys), pair.Key.Text))
		}
	}
	walk(config.Node, nil)
}

// takesText reports whether a variable can stand for a part of the value at these keys of a config.
func takesText(keys []string) bool {
	if len(keys) < 3 {
		return len(keys) == 2 && keys[0] == "sources"
	}
	switch section, key := keys[0], keys[2]; section {
	case "packages":
		// Any other version may be empty, which means something else.
		return keys[1] == initmeta.RPM
	case "files":
		return key == "content" || key == "source"
	case "commands":
		return key == "command" || key == "test" || key == "cwd" || key == "env" && len(keys) == 4
	}
	return false
}
