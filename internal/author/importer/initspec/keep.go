package initspec

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/format/initmeta"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/selfsignal"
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
	hupName = lazyregexp.New(`(?m)^[^#\n]*\bcfn-hup(?:$|[^\w.-]|\.service|\.conf)`)
	// helperName is a program that reads the metadata, or that signals.
	helperName = lazyregexp.New(`(?m)^[^#\n]*\b(cfn-(?:init|get-metadata|signal))(?:$|[^\w.-])`)
)

const usesHup = "%s uses cfn-hup, which watches the metadata. The image must have cfn-hup, and the programs that its hooks name"

// findHelpers goes by any mention, since keeping the metadata for no reason does no harm.
func (t *translation) findHelpers(configs []*initmeta.Config) {
	type mention struct {
		initmeta.Entry

		text string
	}
	var mentions []mention
	for _, config := range configs {
		for _, service := range config.Services {
			mentions = append(mentions, mention{service.Entry, service.Name})
		}
		for _, file := range config.Files {
			if mentions = append(mentions, mention{file.Entry, file.Name}); bytes.HasPrefix(file.Content, []byte("#!")) {
				mentions = append(mentions, mention{file.Entry, string(file.Content)})
			}
		}
		for _, command := range config.Commands {
			for node := range command.Node.All() {
				mentions = append(mentions, mention{command.Entry, node.Text})
			}
		}
	}
	if i := slices.IndexFunc(mentions, func(m mention) bool { return hupName().MatchString(m.text) }); i >= 0 {
		t.refuse(mentions[i].At, usesHup, mentions[i].Path)
	} else if len(configs) > 0 && hupName().MatchString(t.in.UserData) {
		t.refuse(t.in.At, usesHup, "the user data")
	}
	for _, m := range mentions {
		if match := helperName().FindStringSubmatch(m.text); match != nil {
			t.refuse(m.At, "%s calls %s", m.Path, match[1])
		} else if len(selfsignal.CallsIn([]byte(m.text))) > 0 {
			t.refuse(m.At, "%s sends a signal", m.Path)
		}
	}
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
