package build

import (
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/author/lint"
	"github.com/liftoff/liftoff/internal/author/lint/stack"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// origin is what wiring needs to know of the build, to check it against a template.
func (b *builder) origin() stack.Built {
	built := stack.Built{Plan: b.outcome.Plan, Allow: b.allow, Texts: b.checker.Texts(), KeyAt: b.spec.Positions.At}
	for _, settings := range b.tomlParts {
		built.Texts = append(built.Texts, lint.TextsOf(settings)...)
	}
	built.Texts = append(built.Texts, namesIn(b.spec.Positions.Node(""), "")...)
	return built
}

// namesIn gives the values under a key of a spec that are taken as written, other than the scripts and files that the checker has.
func namesIn(node *yamlx.Node, key string) (texts []stack.Text) {
	if node == nil || cfntemplate.IsFunction(node) || slices.Contains([]string{"sub", "run", "content"}, key) {
		return nil
	}
	if strings.Contains(node.Text, "${") {
		texts = []stack.Text{stack.ScalarText(node)}
		texts[0].HasEnv = key == "command"
	}
	for _, item := range node.Items {
		texts = append(texts, namesIn(item, key)...)
	}
	for _, pair := range node.Pairs {
		texts = append(texts, namesIn(pair.Value, pair.Key.Text)...)
	}
	return texts
}
