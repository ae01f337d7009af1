package manifests

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/embedded"
	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

const byteOrderMark = "\ufeff"

// ownVersion tells a class from a NodePool, which names the same group and kind.
var ownVersion = lazyregexp.New(`apiVersion["']?\s*:\s*["']?karpenter\.k8s\.aws/`)

// File is a manifest whose node classes are to get user data.
type File struct {
	name      string
	marked    bool
	documents [][]byte
	classes   []Class
}

// Class is an EC2NodeClass as the file first had it. Its user data is not read.
type Class struct {
	embedded.UserData

	// document and object say which of the file's it is.
	document, object int
	source           *yamlx.Node
}

// Open finds the node classes. The file is nil if there is none, or if one cannot be read.
func Open(name string, data []byte) (*File, diag.Findings) {
	top := diag.Position{File: name, Line: 1}
	if len(data) > mime.MaxInput {
		return nil, diag.Findings{rule.InputLimit.At(top, limitHint, "the file is larger than the %d MiB that liftoff writes into", mime.MaxInput>>20)}
	}
	f := &File{name: name, marked: bytes.HasPrefix(data, []byte(byteOrderMark)), documents: split(textfile.Decode(data))}
	lines := 0
	for i, document := range f.documents {
		above := lines
		lines += bytes.Count(document, []byte("\n"))
		if !ownVersion().Match(document) {
			continue
		}
		locate := func(line, column int) diag.Position {
			return diag.Position{File: name, Line: above + line, Column: column}
		}
		if findings := f.addClasses(i, locate); findings.HasErrors() {
			return nil, findings
		}
	}
	if len(f.classes) == 0 {
		return nil, diag.Findings{rule.WireTarget.At(top, "for eksctl, build for eks-managed, and name a launch template with that user data in the node group",
			"the file has no %s, which is the only object that liftoff writes user data into", nodeClassKind)}
	}
	return f, nil
}

func (f *File) addClasses(document int, locate yamlx.Locator) diag.Findings {
	text := f.documents[document]
	root, findings := parse(text, locate)
	if at := templateSyntax(text, root, findings); at != nil {
		return diag.Findings{rule.WireShape.At(locate(textfile.LineAt(text, at[0]), 0), "render it first, or build with --target karpenter and let the template read that file",
			"this is a template for another tool, and not yet a manifest")}
	}
	if findings.HasErrors() {
		return findings
	}
	for i, object := range objectsIn(root) {
		if u := describeNodeClass(object); u.NodeClass && strings.HasPrefix(object.Get("apiVersion").TextOrEmpty(), karpenterGroup) {
			f.classes = append(f.classes, Class{UserData: u, document: document, object: i, source: object})
		}
	}
	return nil
}

// Class picks the class of a name. With no name, the file must have only one.
func (f *File) Class(name string) (Class, diag.Findings) {
	matching := slices.DeleteFunc(slices.Clone(f.classes), func(c Class) bool { return name != "" && c.Name != name })
	var names []string
	for _, class := range f.classes {
		names = append(names, class.Name)
	}
	switch {
	case len(matching) == 1:
		return matching[0], nil
	case len(matching) == 0:
		return Class{}, diag.Findings{rule.WireTarget.At(diag.Position{File: f.name}, wording.Hint(name, names), "there is no %s named %q", nodeClassKind, name)}
	case name == "":
		return Class{}, diag.Findings{rule.WireTarget.At(matching[1].At, fmt.Sprintf("name one, as in --launcher %s", names[0]),
			"the file has %d node classes: %s", len(names), embedded.Listed(names))}
	}
	return Class{}, diag.Findings{rule.WireTarget.At(matching[1].At, "put the one that you mean in a file of its own", "this is a second %s named %q", nodeClassKind, name)}
}

// Bytes is the file as it now stands. One that came in UTF-16 is given in UTF-8.
func (f *File) Bytes() []byte {
	text := bytes.Join(f.documents, nil)
	if f.marked {
		return append([]byte(byteOrderMark), text...)
	}
	return text
}
