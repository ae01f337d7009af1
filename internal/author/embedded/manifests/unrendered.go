package manifests

import (
	"bytes"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// Many manifests are kept as templates, for Helm, Terraform or envsubst. What lint
// would say of their placeholders is not true of what gets applied.

const unrendered = "in a template: lint the rendered manifest"

var (
	// surelyTemplate is syntax that no script has.
	surelyTemplate = lazyregexp.New(`\{\{[^}\n]*\.Values\b|%\{~? *(?:if|for) `)
	// maybeTemplate counts only in a document that is not YAML.
	maybeTemplate = lazyregexp.New(`\{\{|\{%|(?m)^[ \t]*\$\{|[\[{,][^\n]*\$\{`)
	onlyHole      = lazyregexp.New(`\A\s*(?:\$\{.*\}|\$\w+|\{\{.*\}\})\s*\z`)
	assignment    = lazyregexp.New(`(?m)(?:^|[ \t;])(\w+)=`)
	variable      = lazyregexp.New(`\$?\$\{[^{}\n]*\}|\$[A-Za-z_]\w*`)
)

// templateSyntax finds what shows that a document cannot be read before it is rendered.
func templateSyntax(document []byte, root *yamlx.Node, findings diag.Findings) []int {
	if at := surelyTemplate().FindIndex(document); at != nil || root != nil || findings[0].Rule != rule.InvalidYAML.ID {
		return at
	}
	return maybeTemplate().FindIndex(document)
}

func mentionsUserData(document []byte) bool {
	return bytes.Contains(document, []byte("userData")) || bytes.Contains(document, []byte("BootstrapCommand"))
}

// variablesOutside has the variables in a document's other values, where no shell would fill them.
func variablesOutside(node *yamlx.Node, found map[string]bool) {
	for _, name := range variable().FindAllString(node.Text, -1) {
		found[strings.Trim(name, "${}")] = true
	}
	for _, item := range node.Items {
		variablesOutside(item, found)
	}
	for _, pair := range node.Pairs {
		// An annotation may hold the whole object as it was last applied.
		if key := pair.Key.Text; key != "userData" && key != commandsKey && key != overrideKey && key != "annotations" && !strings.Contains(strings.ToLower(key), "policy") {
			variablesOutside(pair.Value, found)
		}
	}
}

// fillVariables makes an unknown value of each placeholder, if the document has any outside its user data.
func fillVariables(text []byte, outside map[string]bool) []byte {
	if len(outside) == 0 {
		return text
	}
	// A variable that the script sets is the shell's own.
	own := map[string]bool{}
	for _, match := range assignment().FindAllSubmatch(text, -1) {
		own[string(match[1])] = true
	}
	return variable().ReplaceAllFunc(text, func(found []byte) []byte {
		switch name := strings.Trim(string(found), "${}"); {
		case bytes.HasPrefix(found, []byte("$$")):
			return found[1:]
		case outside[name], found[1] == '{' && !own[name]:
			return []byte(ref.Unknown)
		}
		return found
	})
}
