// Package manifests finds user data in Kubernetes-style YAML: Karpenter's EC2NodeClass
// and eksctl's ClusterConfig, among any other documents. It also sets that of an EC2NodeClass.
package manifests

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/embedded"
	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// MaxBytes limits a file, and also its user data once aliases are expanded.
const MaxBytes = 8 << 20

const limitHint = "give the EC2NodeClass or ClusterConfig in a file of its own"

var (
	documentLimits = yamlx.Limits{Bytes: 2 << 20, Nodes: yamlx.MaxNodes, ExpandedBytes: yamlx.MaxExpandedBytes, Hint: limitHint}

	documentMarker = lazyregexp.New(`(?m)^---(?:[ \t\r]|$)`)
)

// Read is an [embedded.Reader]. It names each user data after its node class or node group.
func Read(name string, data []byte) ([]embedded.UserData, diag.Findings) {
	top := diag.Position{File: name, Line: 1}
	if len(data) > MaxBytes {
		return nil, diag.Findings{rule.InputLimit.At(top, limitHint, "the file is larger than the %d MiB that liftoff reads", MaxBytes>>20)}
	}
	// YAML reads every line end as LF, even in a block of text.
	text := bytes.ReplaceAll(textfile.Decode(data), []byte("\r\n"), []byte("\n"))
	r := reader{source: yamlx.NewSource(text), uses: map[string]int{}}
	line := 0
	for _, document := range split(text) {
		if isOfInterest(document) {
			r.readDocument(document, func(l, column int) diag.Position { return diag.Position{File: name, Line: line + l, Column: column} })
		}
		if r.size > MaxBytes {
			return nil, diag.Findings{rule.InputLimit.At(top, "look for aliases of large values", "the file's user data expands to more than %d MiB", MaxBytes>>20)}
		}
		line += bytes.Count(document, []byte("\n"))
	}
	return r.found, r.findings
}

// split cuts a file into documents without parsing it, so that those of other tools can do no harm.
func split(text []byte) (documents [][]byte) {
	start := 0
	for _, marker := range documentMarker().FindAllIndex(text, -1) {
		documents, start = append(documents, text[start:marker[0]]), marker[0]
	}
	return append(documents, text[start:])
}

func isOfInterest(document []byte) bool {
	has := func(word string) bool { return bytes.Contains(document, []byte(word)) }
	return has(karpenterGroup) && (has(nodeClassKind) || has(nodeTemplateKind)) || has(eksctlGroup) && has(clusterConfigKind)
}

type reader struct {
	source *yamlx.Source
	// uses counts the user data of each name.
	uses map[string]int
	// variables are those that the current document has outside its user data.
	variables map[string]bool
	// size is the bytes read so far, with each use of an alias in full.
	size     int
	found    []embedded.UserData
	findings diag.Findings
}

func parse(document []byte, locate yamlx.Locator) (*yamlx.Node, diag.Findings) {
	if json.Valid(document) {
		return documentLimits.ParseJSON(document, locate)
	}
	return documentLimits.Parse(document, locate)
}

// objectsIn gives a document's object or, if that is a list, each of its items.
func objectsIn(root *yamlx.Node) (objects []*yamlx.Node) {
	if !strings.HasSuffix(root.Get("kind").TextOrEmpty(), "List") {
		return []*yamlx.Node{root}
	}
	for _, item := range root.Get("items").List() {
		objects = append(objects, objectsIn(item)...)
	}
	return objects
}

func (r *reader) readDocument(document []byte, locate yamlx.Locator) {
	root, findings := parse(document, locate)
	if at := templateSyntax(document, root, findings); at != nil {
		if mentionsUserData(document) {
			r.add(embedded.UserData{Name: root.Get("metadata").Get("name").TextOrEmpty(), At: locate(textfile.LineAt(document, at[0]), 0), Value: embedded.Value{Unknown: unrendered}})
		}
		return
	}
	if r.findings = append(r.findings, findings...); root == nil {
		return
	}
	r.variables = map[string]bool{}
	variablesOutside(root, r.variables)
	for node := range root.All() {
		r.size += 1 + len(node.Text)
	}
	for _, object := range objectsIn(root) {
		r.readObject(object)
	}
}

func (r *reader) readObject(object *yamlx.Node) {
	version, kind := object.Get("apiVersion").TextOrEmpty(), object.Get("kind").TextOrEmpty()
	switch {
	case strings.HasPrefix(version, karpenterGroup) && (kind == nodeClassKind || kind == nodeTemplateKind):
		r.readNodeClass(object)
	case strings.HasPrefix(version, eksctlGroup) && kind == clusterConfigKind:
		r.readClusterConfig(object)
	}
}

// add numbers a name that is taken, so that --resource can choose each user data.
func (r *reader) add(u embedded.UserData) {
	u.Name, u.Data = cmp.Or(u.Name, "userData"), fillVariables(u.Data, r.variables)
	if r.uses[u.Name]++; r.uses[u.Name] > 1 {
		u.Name = fmt.Sprintf("%s#%d", u.Name, r.uses[u.Name])
	}
	r.found = append(r.found, u)
}

func (r *reader) report(broken rule.Rule, at diag.Position, hint, format string, args ...any) {
	r.findings = append(r.findings, broken.At(at, hint, format, args...))
}

// checkSpelling finds near misses of the keys that hold user data, which would otherwise go unread.
func (r *reader) checkSpelling(mapping *yamlx.Node, keys ...string) {
	if mapping == nil {
		return
	}
	for _, pair := range mapping.Pairs {
		if meant := wording.Closest(pair.Key.Text, keys); meant != "" && meant != pair.Key.Text {
			r.report(rule.UnknownNodeKey, pair.Key.At, "write "+meant, "there is no key %q, so this never reaches a node", pair.Key.Text)
		}
	}
}

// isText reports a value that is given and is no text. It is false of one that is absent or blank.
func (r *reader) isText(value *yamlx.Node, what string) bool {
	if value != nil && value.Kind != yamlx.Scalar {
		r.report(rule.InvalidValue, value.At, "write it as a | block", "%s must be text, and YAML reads this as %s", what, value.Describe())
	}
	return strings.TrimSpace(value.TextOrEmpty()) != ""
}
