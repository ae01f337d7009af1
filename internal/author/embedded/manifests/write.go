package manifests

import (
	"cmp"
	"encoding/json"
	"slices"
	"unicode/utf8"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/eks"
	"github.com/liftoff/liftoff/internal/author/yamledit"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

var userDataPath = []string{"spec", "userData"}

// Set gives a class its user data, and reports whether that is a change. If a finding
// is an error, the file stays as it was.
func (f *File) Set(class Class, userData []byte) (changed bool, findings diag.Findings) {
	if findings = class.check(userData); findings.HasErrors() {
		return false, findings
	}
	old := class.source.Get("spec").Get("userData")
	if old.TextOrEmpty() == string(userData) {
		return false, findings
	}
	edited := withUserData(f.documents[class.document], class.object, string(userData))
	if edited == nil {
		return false, append(findings, rule.WireShape.At(class.Place(), "write this class's spec and userData out, with no anchor or alias",
			"cannot set the userData of %q without changing something else", class.Name))
	}
	if lost := lostFrom(old, userData); lost != "" {
		findings = append(findings, rule.WireReplace.AsWarning().At(class.Place(), "if the nodes still need it, add it to the spec's parts",
			"%s that %s had is left out", lost, class.Name))
	}
	f.documents[class.document] = edited
	return true, findings
}

// Place is where the class has its user data or, if it has none, where the class starts.
func (c Class) Place() diag.Position {
	return cmp.Or(c.source.Get("spec").Get("userData"), c.source).At
}

// HasUserData reports whether there is any to replace.
func (c Class) HasUserData() bool { return c.source.Get("spec").Get("userData").TextOrEmpty() != "" }

// withUserData is nil unless an edit reads back as the document with that one change.
func withUserData(document []byte, object int, userData string) []byte {
	root, _ := parse(document, yamlx.InFile(""))
	objects, value := objectsIn(root), &yamlx.Node{Text: userData, Literal: true}
	want := replacing(root, objects[object], yamledit.Plain.With(objects[object], userDataPath, value))
	editable := yamledit.Document{Dialect: yamledit.Plain, Text: string(document), Root: root, JSON: json.Valid(document)}
	for _, text := range editable.Edits(objects[object], userDataPath, value) {
		if got, findings := parse([]byte(text), yamlx.InFile("")); !findings.HasErrors() && got.Equal(want) {
			return []byte(text)
		}
	}
	return nil
}

// replacing gives a document's tree with another object in the place of one.
func replacing(root, old, replacement *yamlx.Node) *yamlx.Node {
	if root == old {
		return replacement
	}
	items := root.Get("items")
	if items == nil {
		return root
	}
	copied := *items
	copied.Items = nil
	for _, item := range items.Items {
		copied.Items = append(copied.Items, replacing(item, old, replacement))
	}
	return yamledit.Plain.With(root, []string{"items"}, &copied)
}

// check holds built user data against what the class says of its nodes.
func (c Class) check(userData []byte) diag.Findings {
	r, spec := reader{}, c.source.Get("spec")
	if spec == nil || spec.Kind != yamlx.Mapping {
		r.report(rule.WireShape, c.At, "give it a spec with its role, images, subnets and security groups", "the %s %q has no spec", nodeClassKind, c.Name)
		return r.findings
	}
	r.checkPlacement(c.source)
	c.checkFamily(&r, userData)
	u := c.UserData
	u.Data = userData
	r.checkAgent(u)

	outside := map[string]bool{}
	if variablesOutside(c.source, outside); len(outside) > 0 && variable().Match(userData) {
		r.report(rule.WireShape.AsWarning(), c.At, "fill them first, and pipe the result to --template -",
			"the class has placeholders, and a tool that fills them may also replace the user data's own variables, such as %s", variable().Find(userData))
	}
	return r.findings
}

func (c Class) checkFamily(r *reader, userData []byte) {
	document, _ := mime.Read(userData)
	hasNodeConfig := slices.ContainsFunc(document.Parts, func(part mime.Part) bool { return part.Type == mime.TypeNodeConfig })
	switch isSettings := userdata.IsBottlerocket(userData); {
	case !utf8.Valid(userData):
		r.report(rule.RefusedByTarget, c.At, "move files and scripts out with --assets", "the user data fits only when gzipped, and a manifest holds only text")
	case c.Family == windows:
		r.report(rule.RefusedByTarget, c.At, "write its PowerShell in the manifest", "this node class runs Windows, for which liftoff builds no user data")
	case c.Family == eks.Bottlerocket && !isSettings:
		r.report(rule.RefusedByTarget, c.At, "set eks.family to "+eks.Bottlerocket+" in the spec", "this node class runs Bottlerocket, and the user data is not built for it")
	case isSettings && c.Family != eks.Bottlerocket && c.Family != custom && c.Family != "":
		r.report(rule.RefusedByTarget, c.At, "select a Bottlerocket image, or build for this one", "the user data is Bottlerocket's settings, and this node class runs %s", c.Family)
	case hasNodeConfig && (c.Family == al2 || c.Family == ubuntu):
		r.report(rule.AL2Bootstrap, c.At, "select an Amazon Linux 2023 image, or remove the spec's eks block", "this node class runs %s, which ignores a NodeConfig", c.Family)
	}
}
