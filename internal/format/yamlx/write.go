package yamlx

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"gopkg.in/yaml.v3"
)

// Write gives ASCII-only YAML that means to PyYAML what the tree does.
func Write(root *Node) ([]byte, error) {
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(styled(root)), encoder.Close()); err != nil {
		return nil, err
	}
	// Whatever is not ASCII stands in double quotes, where an escape means the same.
	ascii := make([]byte, 0, text.Len())
	for _, r := range text.String() {
		switch {
		case r <= unicode.MaxASCII:
			ascii = append(ascii, byte(r))
		case r <= 0xffff:
			ascii = fmt.Appendf(ascii, `\u%04X`, r)
		default:
			ascii = fmt.Appendf(ascii, `\U%08X`, r)
		}
	}
	return ascii, nil
}

func styled(n *Node) *yaml.Node {
	out := &yaml.Node{}
	switch n.Kind {
	case Mapping:
		out.Kind = yaml.MappingNode
		for _, pair := range n.Pairs {
			out.Content = append(out.Content, styled(pair.Key), styled(pair.Value))
		}
	case Sequence:
		out.Kind = yaml.SequenceNode
		for _, item := range n.Items {
			out.Content = append(out.Content, styled(item))
		}
	case Scalar:
		out.Kind, out.Value, out.Style = yaml.ScalarNode, n.Text, scalarStyle(n)
		if n.Plain && n.Text == "" && n.Tag == "" {
			out.Value = "null"
		}
	}
	if n.Tag != "" {
		out.Tag, out.Style = n.Tag, out.Style|yaml.TaggedStyle
	}
	return out
}

// scalarStyle avoids the styles in which yaml.v3 changes a value.
func scalarStyle(n *Node) yaml.Style {
	needsEscape := strings.ContainsFunc(n.Text, func(r rune) bool { return r > '~' || r < ' ' && r != '\n' && r != '\t' })
	switch {
	case needsEscape:
		return yaml.DoubleQuotedStyle
	case strings.Contains(n.Text, "\n"):
		if !strings.ContainsAny(n.Text[:1], " \t\n") {
			return yaml.LiteralStyle
		}
	case n.Plain && plainType(n.Text) != unloadable:
		return 0
	}
	return yaml.DoubleQuotedStyle
}
