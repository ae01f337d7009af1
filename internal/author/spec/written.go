package spec

import (
	"fmt"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// checkAsWritten finds the mistakes that no longer show once the spec is decoded.
func (s *Spec) checkAsWritten(data []byte) {
	s.refuseEmptyKeys("signal", s.Positions.Node("signal"))
	if s.Positions.Has("extends") && s.Extends == "" {
		s.fail(rule.InvalidValue, s.Positions.At("extends"), "name a spec, or remove the key", "extends is empty")
	}

	for _, path := range []string{"env", "eks.labels", "eks.kubelet.config", "eks.containerd.base_runtime_spec"} {
		s.refuseWholeRef(path)
	}
	for i := range s.Steps {
		s.refuseWholeRef(fmt.Sprintf("steps[%d].env", i))
	}

	lines := strings.Split(string(textfile.Clean(data)), "\n")
	refuseFolded := func(path string) {
		if node := s.Positions.Node(path); isFolded(node, lines) {
			s.fail(rule.InvalidValue, node.At, "write it as a | block, which keeps line breaks", "YAML folds the lines of %s into one", path)
		}
	}
	for i, part := range s.Parts {
		if part.Content != "" {
			refuseFolded(fmt.Sprintf("parts[%d].content", i))
		}
	}
	for i, script := range s.EKS.AfterJoin {
		if script.Content != "" {
			refuseFolded(fmt.Sprintf("eks.after_join[%d].content", i))
		}
	}
	for i, step := range s.Steps {
		// Folding suits one long command, but not one that it turns into a comment.
		if strings.HasPrefix(strings.TrimSpace(step.Run), "#") {
			refuseFolded(fmt.Sprintf("steps[%d].run", i))
		}
	}
}

// refuseWholeRef keeps a reference in place of a mapping from becoming its one entry.
func (s *Spec) refuseWholeRef(path string) {
	node := s.Positions.Node(path)
	if node == nil || len(node.Pairs) != 1 {
		return
	}
	key, value := node.Pairs[0].Key.Text, node.Pairs[0].Value
	if strings.HasPrefix(key, "Fn::") || slices.Contains([]string{"ref", "sub", "Ref"}, key) && value.Kind == yamlx.Scalar && value.Tag == "" {
		hint := "write out each entry"
		if strings.HasSuffix(path, "env") || path == "eks.labels" {
			hint += fmt.Sprintf(", as in NAME: {ref: VALUE}; for one that is really called %s, write its value as {sub: TEXT}", key)
		}
		s.fail(rule.InvalidValue, node.At, hint, "%s cannot be a reference as a whole: this would be one entry, called %q", path, key)
	}
}

// refuseEmptyKeys keeps an unset variable in a generated spec from quietly turning a setting off.
func (s *Spec) refuseEmptyKeys(parent string, mapping *yamlx.Node) {
	if mapping == nil {
		return
	}
	for _, pair := range mapping.Pairs {
		path, value := yamlx.Join(parent, pair.Key.Text), pair.Value
		if value.Type() == yamlx.Null || strings.TrimSpace(value.Text) == "" && len(value.Pairs)+len(value.Items) == 0 {
			s.fail(rule.InvalidValue, pair.Key.At, "give it a value or remove the key; if a template wrote it, check for an unset variable", "%s is empty", path)
		}
		s.refuseEmptyKeys(path, value)
	}
}

// isFolded reports a > block, or quoted text whose first line has swallowed the next.
func isFolded(node *yamlx.Node, lines []string) bool {
	if node == nil || node.Literal || node.At.Line < 1 || node.At.Line > len(lines) {
		return false
	}
	line := []rune(lines[node.At.Line-1])
	source := strings.TrimSpace(string(line[min(max(node.At.Column-1, 0), len(line)):]))
	for strings.HasPrefix(source, "&") || strings.HasPrefix(source, "!") { // An anchor or a tag.
		_, source, _ = strings.Cut(source, " ")
		source = strings.TrimSpace(source)
	}
	if strings.HasPrefix(source, `"`) || strings.HasPrefix(source, "'") {
		return strings.HasPrefix(node.Text, source[1:]+" ") && !strings.Contains(source[1:], source[:1])
	}
	return strings.HasPrefix(source, ">")
}
