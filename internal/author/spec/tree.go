package spec

import "github.com/liftoff/liftoff/internal/format/yamlx"

// LoadTree is [Load] for a spec that a program has put together. If the tree, or
// some of it, was parsed from the file called name, data is that file.
func LoadTree(name string, root *yamlx.Node, data []byte) *Spec {
	s := &Spec{Name: name}
	written, _ := yamlx.Decode(name, data, &Spec{}) // It has the lines, and its findings are of another tree.
	if s.Positions, s.Findings = yamlx.DecodeTree(name, root, s, written); !s.Findings.HasErrors() {
		s.checkAsWritten(data)
	}
	if s.Extends == "" || s.Positions.Has("version") {
		s.requireVersion()
	}
	return s
}
