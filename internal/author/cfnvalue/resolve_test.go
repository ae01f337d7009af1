package cfnvalue_test

import (
	"encoding/base64"
	"maps"
	"regexp"
	"strings"
	"testing/fstest"

	"pgregory.net/rapid"

	"github.com/liftoff/liftoff/compose"
	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/build"
	"github.com/liftoff/liftoff/internal/author/cfnvalue"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

// values are what a stack has for each ref.
type values map[string]string

var variable = regexp.MustCompile(`\$\{[^}]*\}?`)

// resolve is CloudFormation at its strictest: it takes no ${ that is nested or left open.
func (v values) resolve(t rapid.TB, node *yamlx.Node) string {
	if node.Kind == yamlx.Scalar {
		if node.Type() != yamlx.Str || strings.Contains(node.Text, "{{resolve:") {
			t.Fatalf("CloudFormation would change %q", node.Text)
		}
		return node.Text
	}
	switch function, argument := node.Pairs[0].Key.Text, node.Pairs[0].Value; {
	case function == "Ref" && !strings.Contains(argument.Text, "."):
		return v.get(t, v.resolve(t, argument))
	case function == "Fn::GetAtt":
		return v.get(t, v.resolve(t, argument.Items[0])+"."+v.resolve(t, argument.Items[1]))
	case function == "Fn::Base64":
		return base64.StdEncoding.EncodeToString([]byte(v.resolve(t, argument)))
	case function == "Fn::Sub":
		return v.substitute(t, argument)
	}
	t.Fatalf("not a function: %s", node.JSON())
	return ""
}

func (v values) substitute(t rapid.TB, argument *yamlx.Node) string {
	scope := values{}
	maps.Copy(scope, v)
	if argument.Kind == yamlx.Sequence {
		for _, pair := range argument.Items[1].Pairs {
			scope[pair.Key.Text] = v.resolve(t, pair.Value)
		}
		argument = argument.Items[0]
	}
	return variable.ReplaceAllStringFunc(v.resolve(t, argument), func(match string) string {
		name, closed := strings.CutSuffix(match[2:], "}")
		if !closed || strings.Contains(name, "${") {
			t.Fatalf("it is not documented what Fn::Sub makes of %q", match)
		}
		if literal, escaped := strings.CutPrefix(name, "!"); escaped {
			return "${" + literal + "}"
		}
		return scope.get(t, name)
	})
}

func (v values) get(t rapid.TB, name string) string {
	value, known := v[name]
	if !known {
		t.Fatalf("the stack has no %q", name)
	}
	return value
}

// deploy gives the bytes that an instance would get, from the YAML and the JSON alike.
func (v values) deploy(t rapid.TB, userData compose.Deferred) []byte {
	var results []string
	for _, write := range []func([]build.Piece) ([]byte, error){cfnvalue.YAML, cfnvalue.JSON} {
		text, err := write(asBuilt(userData.Pieces))
		root, findings := yamlx.Parse(text, yamlx.InFile("value"))
		if err != nil || findings.HasErrors() {
			t.Fatalf("%v %s\n%s", err, findings, text)
		}
		results = append(results, v.resolve(t, root))
	}
	decoded, err := base64.StdEncoding.DecodeString(results[0])
	if err != nil || results[0] != results[1] || len(decoded) > mime.MaxSize {
		t.Fatalf("%d bytes, %v; YAML and JSON agree: %t", len(decoded), err, results[0] == results[1])
	}
	return decoded
}

// project is a spec, without its version, and the files beside it.
type project struct {
	spec  string
	files map[string]string
}

func asBuilt(pieces []compose.Piece) (built []build.Piece) {
	for _, piece := range pieces {
		built = append(built, build.Piece{Text: piece.Text, Ref: piece.Ref, Base64: asBuilt(piece.Base64)})
	}
	return built
}

func (p project) inputs() (compose.File, fstest.MapFS) {
	folder := fstest.MapFS{}
	for name, text := range p.files {
		folder[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return compose.File{Name: "spec.yaml", Data: []byte("version: 1\n" + p.spec)}, folder
}

func (p project) tryDeferred() (compose.Deferred, diag.Findings) {
	file, folder := p.inputs()
	return compose.CloudFormation(file, folder, compose.Options{})
}

func (p project) deferred(t rapid.TB) compose.Deferred {
	userData, findings := p.tryDeferred()
	if findings.HasErrors() {
		t.Fatalf("%s", findings)
	}
	return userData
}

// raw is the reference: the same project with each ref filled by --set.
func (p project) raw(t rapid.TB, set values) []byte {
	file, folder := p.inputs()
	userData, findings := compose.Spec(file, folder, compose.Options{Set: set})
	if findings.HasErrors() {
		t.Fatalf("%s", findings)
	}
	return userData
}

func read(t rapid.TB, userData []byte) []mime.Part {
	document, err := mime.Read(userData)
	if err != nil {
		t.Fatal(err)
	}
	for _, problem := range document.Problems {
		if problem.Severity == diag.Error {
			t.Fatalf("%s\n%s", problem, userData)
		}
	}
	return document.Parts
}

// awkward is text that is special to a shell, JSON, YAML, MIME or Fn::Sub.
func awkward() *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{
		"a", " ", "\n", " \n", "\t", "'", `"`, `\`, `\u003c`, "<", "`", "$", "${", "${!", "{", "}", "${A}", "${!A}", "${AWS::Region}", "${Dollar}", "$(id)",
		"#", ": ", "%", "+", "&", "*", "~", "한글", "é", "🚀", "\n--BOUNDARY\n", "\n--//\n", "liftoff-unfilled-ref0x",
	}), 0, 10), func(words []string) string { return strings.Join(words, "") })
}
