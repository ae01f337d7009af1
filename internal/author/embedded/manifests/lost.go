package manifests

import (
	"fmt"
	"strings"

	"github.com/liftoff/liftoff/internal/author/eks"
	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

// lostFrom names what a class's user data has and its successor lacks, or is empty.
// An archive or settings written by hand can look just like built ones, so it goes by content.
func lostFrom(old *yamlx.Node, successor []byte) string {
	const whole = "the user data"
	text := []byte(old.TextOrEmpty())
	switch {
	case old != nil && len(old.Pairs)+len(old.Items) > 0:
		return whole
	case userdata.IsBottlerocket(text):
		before, _ := eks.ParseTOML(text, yamlx.InFile(""))
		after, _ := eks.ParseTOML(successor, yamlx.InFile(""))
		if before == nil || after == nil {
			return whole
		}
		if key := lostKey("", before, after); key != "" {
			return fmt.Sprintf("the setting %q", key)
		}
		return ""
	}
	kept := statements(successor)
	document, _ := mime.Read(text)
	if len(document.Parts) < 2 && isMostlyLost(bodyOf(document, text), kept) {
		return whole
	}
	for i, part := range document.Parts {
		if isMostlyLost(part.Body, kept) {
			return fmt.Sprintf("part %d of the user data", i+1)
		}
	}
	return ""
}

// bodyOf is the first part, or the text of what has none.
func bodyOf(document mime.Document, text []byte) []byte {
	if len(document.Parts) == 0 {
		return text
	}
	return document.Parts[0].Body
}

func lostKey(path string, before, after *yamlx.Node) string {
	for _, pair := range before.Pairs {
		key, successor := yamlx.Join(path, pair.Key.Text), after.Get(pair.Key.Text)
		if successor == nil && pair.Value.Kind != yamlx.Mapping {
			return key
		}
		if lost := lostKey(key, pair.Value, successor); lost != "" {
			return lost
		}
	}
	return ""
}

// isMostlyLost tells a part that is gone from one that was edited.
func isMostlyLost(body []byte, kept map[string]bool) bool {
	lines, lost := statements(body), 0
	for line := range lines {
		if !kept[line] {
			lost++
		}
	}
	return 2*lost > len(lines)
}

// statements are the lines that are not comments, without the quotes and margins that a build changes.
func statements(text []byte) map[string]bool {
	lines := map[string]bool{}
	for line := range strings.Lines(strings.NewReplacer(`"`, "", "'", "").Replace(string(text))) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			lines[line] = true
		}
	}
	return lines
}
