package metadata

import (
	"bytes"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/author/lint/script"
	"github.com/liftoff/liftoff/internal/author/machine"
	"github.com/liftoff/liftoff/internal/format/initmeta"
	"github.com/liftoff/liftoff/internal/format/mustache"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/shell"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// textKey is the same for a text that several cases share.
type textKey struct {
	at    diag.Position
	text  string
	reach reach
}

// checkTexts reads a config's commands and tests, its addresses and the content of its files.
func (c *checker) checkTexts(h *holder, v *variant, config *initmeta.Config, read map[textKey]bool, written *script.Provided) {
	isNew := func(text *cfntemplate.Value) bool {
		key := textKey{text.At, string(text.Data), v.reached[config]}
		seen := read[key]
		read[key] = true
		return !seen && c.affords(text)
	}
	for _, file := range config.Files {
		if len(file.Content) == 0 {
			continue
		}
		if text := v.Text(file.Node.Get("content")); isNew(text) {
			c.checkSubstituted(text)
			c.checkContent(h, v, file)
			content, locate := v.content(file)
			written.AddFile(file.Name, content.Data, locate)
		}
	}
	for _, command := range config.Commands {
		for _, key := range []string{"test", "command"} {
			if text, locate := v.program(command.Node.Get(key)); text != nil && isNew(text) {
				c.checkShell(command, key == "test", script.Script{Text: text.Data, Locate: locate, Machine: machine.Common(h.machines...), Provided: written}, v.reached[config])
				c.checkCallsIn(h, v, string(text.Data), locate)
				if command.Env == nil {
					c.checkSubstituted(text)
				}
			}
		}
	}
	for _, node := range addresses(config) {
		if text := v.Text(node); isNew(text) {
			c.checkSubstituted(text)
		}
	}
}

// addresses are the values that say where a config's archives and files come from.
func addresses(config *initmeta.Config) (nodes []*yamlx.Node) {
	for _, source := range config.Sources {
		if source.URL != "" {
			nodes = append(nodes, source.Node)
		}
	}
	for _, file := range config.Files {
		if file.Source != "" {
			nodes = append(nodes, file.Node.Get("source"))
		}
	}
	return nodes
}

func (c *checker) checkContent(h *holder, v *variant, file initmeta.File) {
	if file.Context != nil {
		if err := mustache.Check(string(file.Content)); err != nil {
			// AWS's cfn-init passes over some of these.
			c.report(rule.InitInvalid.AsWarning(), file.At, "close each {{tag}} and end each section, or remove the context", "in the content of %s, %v", file.Path, err)
		}
	}
	if bytes.HasPrefix(file.Content, []byte("#!")) || strings.HasSuffix(file.Name, ".service") {
		if text, locate := v.content(file); bytes.Contains(file.Content, []byte(initmeta.Helper)) {
			c.checkCallsIn(h, v, string(text.Data), locate)
		}
	}
}

// program gives a command or a test as shell, and nil if it has no such form.
func (v *variant) program(node *yamlx.Node) (*cfntemplate.Value, yamlx.Locator) {
	switch {
	case node == nil || node.Kind == yamlx.Mapping:
		return nil, nil
	case node.Kind == yamlx.Scalar:
		text := v.Text(node)
		return text, text.Locate
	}
	var words []string
	for _, item := range node.Items {
		words = append(words, item.Text)
	}
	return &cfntemplate.Value{At: node.At, Data: []byte(shell.Quote(words...))}, func(int, int) diag.Position { return node.At }
}

func (c *checker) checkShell(command initmeta.Command, isTest bool, s script.Script, sure reach) {
	if s.Kind, s.Env = script.LateInitCommand, command.Env; sure == inScript {
		s.Kind = script.InitCommand
	}
	s.Whole = &c.whole
	// A placeholder that starts a line may bring any shell with it.
	inserts := slices.ContainsFunc(strings.Split(string(s.Text), "\n"), ref.Starts)
	// A test's failure is an answer, and ignoreErrors accepts one.
	mayFail := isTest || command.IgnoreErrors
	findings := slices.DeleteFunc(script.Check(s), func(f diag.Finding) bool {
		return inserts && f.Rule == rule.ShellSyntax.ID || ref.In(f.Message) ||
			mayFail && slices.Contains([]string{rule.UncheckedCommand.ID, rule.UncheckedPipeline.ID, rule.CurlWithoutFail.ID}, f.Rule)
	})
	c.add(findings, sure != maybe && !mayFail && command.Test == nil)
}

func (c *checker) checkSubstituted(text *cfntemplate.Value) {
	if use, found := text.Unsubstituted(); found {
		c.report(rule.UnsubstitutedReference, use.At(), "put the text under Fn::Sub, with ${!NAME} for the shell's own",
			"${%s} is not under Fn::Sub, so the instance gets it as written", use.Name)
	}
}

// checkCallsIn follows the calls of cfn-init in a script that the metadata itself holds.
func (c *checker) checkCallsIn(h *holder, v *variant, text string, locate yamlx.Locator) {
	calls, unread := callsIn(asScript(text), locate, maybe)
	if unread {
		c.callsUnseen(nil)
	}
	for _, found := range calls {
		found.within, found.in = h, v.Case
		c.checkCall(found)
	}
}
