package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/liftoff/liftoff/internal/format/partenc"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

func (c *comparison) configs(a, b meaning) {
	hasCommands := func(m meaning) bool { return m.config.Get("runcmd") != nil || m.config.Get("bootcmd") != nil }
	if a.strict != b.strict && hasCommands(a) && hasCommands(b) {
		note := "runcmd and bootcmd now go on after an entry fails"
		if b.strict {
			note = "runcmd and bootcmd now stop at the first entry that fails"
		}
		c.add(Change{Action: Changed, Path: "(strict)", Old: strconv.FormatBool(a.strict), New: strconv.FormatBool(b.strict), Notes: []string{note}})
	}
	c.values(place{}, withDecodedFiles(a.config), withDecodedFiles(b.config))
}

func (c *comparison) nodeConfigs(a, b []*yamlx.Node) {
	documents := max(len(a), len(b))
	for i := range documents {
		var at place
		if documents > 1 {
			at = at.item(strconv.Itoa(i))
		}
		c.values(at, itemAt(a, i), itemAt(b, i))
	}
}

// withDecodedFiles spells each entry of write_files in one way, and is nil for an empty config.
func withDecodedFiles(config *yamlx.Node) *yamlx.Node {
	if len(config.Pairs) == 0 {
		return nil
	}
	files := config.Get("write_files")
	if files == nil || files.Kind != yamlx.Sequence {
		return config
	}
	decoded, budget := &yamlx.Node{Kind: yamlx.Sequence}, int64(mime.MaxInput)
	for _, file := range files.Items {
		if content, ok := fileContent(file, &budget); ok {
			file = with(file.Without("encoding"), "content", yamlx.String(string(content), file.At))
		}
		if mode, ok := fileMode(file.Get("permissions")); ok {
			file = with(file, "permissions", yamlx.Plain(fmt.Sprintf("0%03o", mode)))
		}
		decoded.Items = append(decoded.Items, file)
	}
	return with(config, "write_files", decoded)
}

// with replaces the value of a key that a mapping has.
func with(mapping *yamlx.Node, key string, value *yamlx.Node) *yamlx.Node {
	changed := *mapping
	changed.Pairs = slices.Clone(mapping.Pairs)
	for i, pair := range changed.Pairs {
		if pair.Key.Text == key {
			changed.Pairs[i].Value = value
		}
	}
	return &changed
}

// fileMode reads a number as it is, and text as octal.
func fileMode(node *yamlx.Node) (uint64, bool) {
	if node == nil {
		return 0, false
	}
	text, base := strings.TrimPrefix(node.Text, "0o"), 8
	if node.Type() == yamlx.Int {
		base = 0
	}
	mode, err := strconv.ParseUint(text, base, 32)
	return mode, err == nil
}

// fileContent takes what gzip expands to out of the budget.
func fileContent(file *yamlx.Node, budget *int64) ([]byte, bool) {
	node := file.Get("content")
	if node == nil || node.Type() != yamlx.Str && node.Type() != yamlx.Binary {
		return nil, false
	}
	content, err := node.Bytes()
	if err == nil {
		content, err = partenc.DecodeFile(content, cmp.Or(file.Get("encoding"), &yamlx.Node{}).Text, budget)
	}
	return content, err == nil
}
