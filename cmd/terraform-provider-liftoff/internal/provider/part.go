package provider

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/compose"
	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/mime"
)

// part is one part block, as an input of the composer.
type part struct {
	file compose.File
	// index is its place among the blocks, and name what cloud-init would call it.
	index int
	name  string
	// headerLines are those of the file that come before the content.
	headerLines int
	// parts is what the file holds: one, unless the content is an archive.
	parts []mime.Part
}

func newPart(index int, block partBlock) (part, error) {
	filename := mime.CleanName(block.Filename.ValueString())
	if strings.Trim(filename, ".") == "" {
		filename = ""
	}
	p := part{index: index, name: cmp.Or(filename, fmt.Sprintf("part-%03d", index+1))}
	content := []byte(block.Content.ValueString())
	p.file = compose.File{Name: fmt.Sprintf("part[%d]/%s", index, p.name), Data: content}

	mediaType, _, _ := strings.Cut(strings.ToLower(block.ContentType.ValueString()), ";")
	declared := mime.Part{
		Type:      cmp.Or(strings.TrimSpace(mediaType), "text/plain"),
		MergeType: strings.Join(strings.Fields(block.MergeType.ValueString()), " "),
	}
	isArchive := strings.HasPrefix(declared.Type, "multipart/")
	if !isArchive && !p.isBlank() && (declared.Type != "text/plain" || declared.MergeType != "") {
		if _, err := mime.Write([]mime.Part{declared}); err != nil {
			return p, err
		}
		// Any other name would be given twice when a boot fails.
		if isForOthers(declared.Type, content) {
			declared.Name = filename
		}
		headers := headersOf(declared)
		p.file.Data, p.headerLines = slices.Concat([]byte(headers), textfile.Clean(content)), strings.Count(headers, "\n")
	}
	document, _ := mime.Read(p.file.Data) // The composer reports what is past a limit.
	p.parts = document.Parts
	return p, nil
}

// isForOthers tells a part that goes to a part handler or another program, which may need its name.
func isForOthers(mediaType string, content []byte) bool {
	document, _ := mime.ReadAs(content, mediaType)
	return slices.ContainsFunc(document.Problems, func(p mime.Problem) bool { return p.Rule == mime.RuleForeignPart })
}

// headersOf leaves the body unencoded, unlike [mime.Write], so that findings keep their lines.
func headersOf(declared mime.Part) string {
	headers := "MIME-Version: 1.0\nContent-Type: " + declared.Type + "\n"
	if declared.Name != "" {
		headers += fmt.Sprintf("Content-Disposition: attachment; filename=%q\n", declared.Name)
	}
	if declared.MergeType != "" {
		headers += "Merge-Type: " + declared.MergeType + "\n"
	}
	return headers + "\n"
}

func (p part) isBlank() bool { return strings.TrimSpace(string(textfile.Decode(p.file.Data))) == "" }

// scriptType is empty unless the part is one script.
func (p part) scriptType() string {
	if len(p.parts) != 1 || !(mime.Part{Type: p.parts[0].RenderedType()}).IsScript() {
		return ""
	}
	return p.parts[0].RenderedType()
}
