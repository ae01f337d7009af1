package yamlx

import (
	"bytes"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/format/rule"
)

// misspaced matches a no-break space in the indentation, or after a dash or a key's colon.
var misspaced = lazyregexp.New(`(?m)^[ -]*(?:[\w./"'-]+: *)?\x{a0}`)

// blameNoBreakSpace names the cause of a text's failure, if with plain spaces it is a mapping or a list.
func blameNoBreakSpace(text []byte, locate Locator) (finding diag.Finding, isCause bool) {
	first := bytes.Index(text, []byte(textfile.NoBreakSpace))
	if first < 0 {
		return finding, false
	}
	documents, err := parseDocuments(bytes.ReplaceAll(text, []byte(textfile.NoBreakSpace), []byte(" ")))
	if err != nil || len(documents) == 0 || len(documents[0].Content[0].Content) == 0 {
		return finding, false
	}
	if at := misspaced().FindIndex(text); at != nil {
		first = at[1] - len(textfile.NoBreakSpace)
	}
	return rule.InvalidYAML.At(locate(textfile.LineAt(text, first), first-bytes.LastIndexByte(text[:first], '\n')), textfile.NoBreakHint,
		"invalid YAML: this is a no-break space (U+00A0), which YAML takes for a letter"), true
}

// FirstMisspaced finds a key or an unquoted value in which a no-break space stands for one of YAML's own.
func FirstMisspaced(root *Node) *Node {
	for node := range root.All() {
		if node.Plain && strings.Contains(node.Text, textfile.NoBreakSpace) && misspaced().MatchString(node.Text) {
			return node
		}
		for _, pair := range node.Pairs {
			if pair.Key.Plain && strings.Contains(pair.Key.Text, textfile.NoBreakSpace) {
				return pair.Key
			}
		}
	}
	return nil
}
