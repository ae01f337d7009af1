// Package cfnvalue writes deferred user data as the value of a template's UserData.
// It uses the functions' long names, which suit YAML and JSON alike.
package cfnvalue

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"strings"

	"github.com/liftoff/liftoff/internal/author/build"
	"github.com/liftoff/liftoff/internal/format/cfnexpr"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// Tree is the value: Fn::Base64 of the text or of an Fn::Sub, or, for user data
// that has no refs and cannot stand as text, a string that is base64 already.
func Tree(pieces []build.Piece) *yamlx.Node {
	if len(pieces) == 1 && !standsAsText(pieces[0].Text) {
		return text(base64.StdEncoding.EncodeToString([]byte(pieces[0].Text)))
	}
	return encoded(pieces)
}

// YAML is the value as a document, to be indented below UserData.
func YAML(pieces []build.Piece) ([]byte, error) { return yamlx.Write(Tree(pieces)) }

// JSON is the value, indented by two spaces.
func JSON(pieces []build.Piece) ([]byte, error) {
	var indented bytes.Buffer
	if err := json.Indent(&indented, readable(Tree(pieces).JSON()), "", "  "); err != nil {
		return nil, err
	}
	return append(indented.Bytes(), '\n'), nil
}

// readable undoes the escapes that are there for HTML's sake, since scripts are full of these signs.
func readable(encoded []byte) []byte {
	return []byte(strings.NewReplacer(`\\`, `\\`, `\u0026`, "&", `\u003c`, "<", `\u003e`, ">").Replace(string(encoded)))
}

// standsAsText is false for gzip, and for what CloudFormation would take for a dynamic reference.
func standsAsText(userData string) bool {
	return !strings.ContainsFunc(userData, func(r rune) bool { return r > '~' }) && !strings.Contains(userData, "{{resolve:")
}

func encoded(pieces []build.Piece) *yamlx.Node { return cfnexpr.Call("Fn::Base64", joined(pieces)) }

func joined(pieces []build.Piece) *yamlx.Node {
	if len(pieces) == 1 && pieces[0].Ref != "" {
		return cfnexpr.Expr{Op: cfnexpr.Ref, Text: pieces[0].Ref}.Function()
	}
	if len(pieces) == 1 && pieces[0].Function != nil {
		return pieces[0].Function.Function()
	}
	if len(pieces) == 1 && pieces[0].Base64 == nil && !strings.Contains(pieces[0].Text, " \n") {
		return text(pieces[0].Text)
	}
	return substitution(pieces)
}

func text(s string) *yamlx.Node { return &yamlx.Node{Text: s} }
