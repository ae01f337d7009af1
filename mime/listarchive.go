package mime

import (
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// readListArchive reads a #cloud-config-archive: a YAML list of parts.
func (r *reader) readListArchive(archive leaf, depth int) {
	if archive.unreadable || isBlank(archive.Body) {
		return
	}
	hidden := r.hidden
	defer func() { r.hidden = hidden }()
	r.hidden = hidden || archive.Dropped || archive.listed
	if archive.listed {
		r.report(problem(diag.Error, RuleArchiveInPart, archive.Line, "move its entries into the outer list", "cloud-init ignores a #cloud-config-archive inside another").repaired())
		r.numbered++
	}

	const hint = "write a list of entries with content, and optionally type and filename"
	root, findings := yamlx.Parse(archive.Body, func(line, _ int) diag.Position {
		if archive.Encoded {
			line = 1
		}
		return diag.Position{Line: archive.Line + line - 1}
	})
	switch {
	case root == nil:
		r.report(problem(diag.Error, RuleInvalidYAML, findings[0].Line, findings[0].Hint, "cloud-init ignores the archive: %s", findings[0].Message))
		return
	case root.Kind != yamlx.Sequence && root.Type() != yamlx.Null:
		r.report(problem(diag.Error, RuleInvalidArchive, root.At.Line, hint, "cloud-init ignores an archive that is not a list"))
	}
	for _, entry := range root.Items {
		l, usable := listedLeaf(entry)
		if r.expanded += len(l.Body); r.expanded > MaxInput {
			r.err = errExpands()
		}
		if r.err != nil {
			return
		}
		if !usable {
			r.admit(depth)
			r.report(problem(diag.Error, RuleInvalidArchive, entry.At.Line, hint, "cloud-init cannot use this entry of the archive"))
			continue
		}
		if archive.Encoded {
			l.Line, l.Encoded = archive.Line, true
		}
		r.readLeaf(l, depth+1)
	}
}

func listedLeaf(entry *yamlx.Node) (l leaf, usable bool) {
	content := entry
	if entry.Kind == yamlx.Mapping {
		content = entry.Get("content")
	}
	if content == nil || content.Type() != yamlx.Str && content.Type() != yamlx.Binary {
		return l, false
	}
	body, err := content.Bytes()
	l = leaf{listed: true, typeLine: entry.At.Line, Part: Part{Body: body, Line: content.At.Line, Encoded: true}}
	if content.Literal && content.Type() == yamlx.Str {
		l.Line, l.Encoded = l.Line+1, false
	}
	var headers []header
	for _, pair := range entry.Pairs {
		headers = append(headers, header{name: pair.Key.Text, value: pair.Value.Text})
	}
	fields := entity{headers: headers}
	l.takeMergeType(headers)
	l.DeclaredName, l.LaunchIndex = fields.header("filename").value, fields.header("launch-index").value
	l.DeclaredType = strings.ToLower(fields.header("type").value)
	return l, err == nil && (l.DeclaredType == "" || strings.Contains(l.DeclaredType, "/"))
}
