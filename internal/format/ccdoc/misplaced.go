package ccdoc

import (
	"path"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

const unindentHint = "move it, with what is under it, to the start of the line"

var (
	// ownDocuments are the top-level keys that hold a config of their own, or of another program's.
	ownDocuments = []string{"autoinstall", "system_info", "reporting"}
	// ownNames are those under which the author chooses the keys.
	ownNames = []string{"users", "groups", "device_aliases"}
	// commonWords, with text after them, are more likely a guess at a nested key.
	commonWords = []string{"user", "groups", "password"}
	// unmistakable are the keys that hardly anything but cloud-init has.
	unmistakable = []string{"bootcmd", "runcmd", "write_files"}
)

// misplaced reports whether a key that means nothing where it stands is a top-level
// one, and if so records the finding.
func (c *checker) misplaced(under string, pair yamlx.Pair) bool {
	key, value := pair.Key.Text, pair.Value
	allowed, known := knownKeys()[""][key]
	if !known || under == "" || slices.Contains(c.alsoKnown, yamlx.Join(under, key)) {
		return false
	}
	// Nothing is lost if the key is at the top as well.
	lost := isSet(value) && len(modulesAskedBy(key, value, c.config)) > 0 && !value.Equal(c.config.root.Get(key))
	fits := allowed&formOf(value) != 0 || value.Type() == yamlx.Null || slices.Contains(unmistakable, key)
	if !fits || allowed == anyForm && !lost || value.Kind == yamlx.Scalar && slices.Contains(commonWords, key) {
		return false
	}
	severity := diag.Warning
	if lost {
		severity = diag.Error
	}
	c.report(severity, rule.MisplacedKey, pair.Key.At, unindentHint, "%s is indented under %s, so it has no effect", key, strings.TrimSuffix(under, ".*"))
	return true
}

// findMisplaced searches a value whose keys have no table. Directly under a top-level
// key they are cloud-init's, unless the author names them. Deeper, anything may be meant.
func (c *checker) findMisplaced(under string, value *yamlx.Node) {
	allowed, topLevel := knownKeys()[""][under]
	if allowed == anyForm || slices.Contains(ownDocuments, under) {
		return
	}
	for _, holder := range append([]*yamlx.Node{value}, value.Items...) {
		for _, pair := range holder.Pairs {
			if !topLevel || slices.Contains(ownNames, under) || !c.misplaced(under, pair) {
				c.doubt(under, pair)
			}
		}
	}
}

// doubt warns of the unmistakable keys in and under a pair, where any key is valid.
func (c *checker) doubt(under string, pair yamlx.Pair) {
	for node := range (&yamlx.Node{Pairs: []yamlx.Pair{pair}}).All() {
		for _, inner := range node.Pairs {
			if slices.Contains(unmistakable, inner.Key.Text) && len(inner.Value.Items) > 0 {
				c.report(diag.Warning, rule.MisplacedKey, inner.Key.At, "if it is meant for cloud-init, "+unindentHint,
					"%s is indented under %s, so it is only a part of that", inner.Key.Text, under)
			}
		}
	}
}

var swallowedKey = lazyregexp.New(`\n(bootcmd|runcmd|write_files|packages): *\n *- `)

// findSwallowed warns of a top-level key that has become the last lines of a file
// or of a command, unless that is to be YAML.
func (c *checker) findSwallowed() {
	blocks := slices.Concat(c.config.entries("bootcmd"), c.config.entries("runcmd"))
	for _, file := range c.config.entries("write_files") {
		if content := file.Get("content"); content != nil && !slices.Contains([]string{".yaml", ".yml", ".cfg"}, path.Ext(filePath(file))) {
			blocks = append(blocks, content)
		}
	}
	for _, block := range blocks {
		at := swallowedKey().FindStringSubmatchIndex(block.Text)
		if !block.Literal || at == nil {
			continue
		}
		if before := block.Text[:at[2]]; !strings.Contains(before, "#cloud-config") && !strings.Contains(before, "<<") {
			c.report(diag.Warning, rule.MisplacedKey, block.LineAt(strings.Count(before, "\n")+1), "if it is meant for cloud-init, "+unindentHint,
				"%s is indented as far as the text above it, so it is only a line of that text", block.Text[at[2]:at[3]])
		}
	}
}
