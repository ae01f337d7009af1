package cfn

import (
	"path/filepath"
	"testing"

	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// wiredAsJSON wires the JSON form of an example's template, and gives the file's name.
func wiredAsJSON(t *testing.T, folder, scratch string) string {
	t.Helper()
	source, findings := cfntemplate.Parse(folder, read(t, folder+"/template.yaml"))
	if source == nil {
		t.Fatal(findings)
	}
	spellOut(source.Root)
	name := filepath.Join(scratch, filepath.Base(folder)+".json")
	wired, _ := liftoff(t, "build", folder+"/liftoff.yaml", "--template", write(t, name, source.Root.JSON()))
	return write(t, name, []byte(wired))
}

// spellOut replaces the short tags, which JSON lacks.
func spellOut(node *yamlx.Node) {
	if name, argument := cfntemplate.Function(node); node.Tag != "" {
		*node = yamlx.Node{Kind: yamlx.Mapping, Pairs: []yamlx.Pair{{Key: yamlx.String(name, node.At), Value: argument}}}
	}
	for _, item := range node.Items {
		spellOut(item)
	}
	for _, pair := range node.Pairs {
		spellOut(pair.Value)
	}
}
