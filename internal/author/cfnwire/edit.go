package cfnwire

import (
	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/author/yamledit"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

var dialect = yamledit.Dialect{IsAbsent: cfntemplate.IsAbsent, IsFunction: cfntemplate.IsFunction, LongForm: cfntemplate.LongForm}

// document is a template's text and what it means.
type document struct {
	name, text string
	*cfntemplate.Template
}

// parse keeps the text's own line ends, which do not move any position.
func parse(name, text string) (document, diag.Findings) {
	parsed, findings := cfntemplate.Parse(name, []byte(text))
	return document{name, text, parsed}, findings
}

// set gives the document with a value at a path. No edit is trusted: the result is
// parsed again and must differ from the old tree in that value alone.
func (d document) set(path []string, value *yamlx.Node) (document, bool) {
	want := dialect.With(d.Root, path, value)
	editable := yamledit.Document{Dialect: dialect, Text: d.text, Root: d.Root, JSON: d.JSON}
	for _, text := range editable.Edits(d.Root, path, value) {
		if edited, findings := parse(d.name, text); !findings.HasErrors() && same(edited.Root, want) {
			return edited, true
		}
	}
	return d, false
}
