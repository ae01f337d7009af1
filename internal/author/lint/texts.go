package lint

import (
	"bytes"
	"strings"

	"github.com/liftoff/liftoff/internal/author/lint/script"
	"github.com/liftoff/liftoff/internal/author/lint/stack"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// Texts gives the scripts, files and settings that have been added, to be held against a template.
func (c *Checker) Texts() (texts []stack.Text) {
	for _, s := range c.scripts {
		texts = append(texts, stack.Text{Data: s.Text, Locate: s.Locate, HasEnv: s.Kind == script.StepFile || s.Kind == script.StepRun})
	}
	for _, file := range c.copied {
		texts = append(texts, stack.Text{Data: file.Content, Locate: file.locate, HasEnv: bytes.HasPrefix(file.Content, []byte("#!"))})
	}
	for _, config := range c.configs {
		// Its commands are among the scripts, where one entry may set a variable for the next.
		texts = append(texts, TextsOf(config.Without("runcmd", "bootcmd"))...)
	}
	return append(texts, TextsOf(c.NodeConfig)...)
}

// TextsOf gives the keys and values of a tree, which may be nil, that have a ${.
func TextsOf(root *yamlx.Node) (texts []stack.Text) {
	for node := range root.All() {
		if strings.Contains(node.Text, "${") {
			text := stack.ScalarText(node)
			text.HasEnv = strings.HasPrefix(node.Text, "#!")
			texts = append(texts, text)
		}
	}
	return texts
}
