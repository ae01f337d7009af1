package lint

import (
	"slices"
	"strconv"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// findTraps looks for values that mean to PyYAML something other than they say.
func findTraps(root *yamlx.Node) diag.Findings {
	var findings diag.Findings
	for _, file := range root.Get("write_files").List() {
		findings = append(findings, checkMode(file.Get("permissions"))...)
	}
	for _, pair := range root.Pairs {
		isCommands := pair.Key.Text == "runcmd" || pair.Key.Text == "bootcmd"
		if !isCommands {
			findings = append(findings, findRetyped(pair.Value, pair.Key.Text == "packages")...)
			continue
		}
		for _, entry := range pair.Value.Items {
			switch entry.Type() {
			case yamlx.Str, yamlx.Null, yamlx.Binary:
			case yamlx.Seq:
				findings = append(findings, findRetyped(entry, true)...)
			case yamlx.Map:
				findings = append(findings, rule.CommandNotText.At(entry.At, "put the whole command in quotes, or in a | block",
					"a colon and a space make this entry a mapping, so cloud-init runs no %s entry", pair.Key.Text))
			default:
				findings = append(findings, rule.CommandNotText.At(entry.At, "put it in quotes",
					"YAML does not read %s as text, so cloud-init runs no %s entry", entry.Text, pair.Key.Text))
			}
		}
	}
	return findings
}

func checkMode(mode *yamlx.Node) diag.Findings {
	if mode == nil || mode.Type() != yamlx.Int || strings.HasPrefix(mode.Text, "0") {
		return nil
	}
	decimal, _ := strconv.ParseUint(mode.Text, 10, 32)
	_, notOctal := strconv.ParseUint(mode.Text, 8, 12)
	// Tools that write YAML turn 0644 into 420, which is right.
	usual := []uint64{0o400, 0o500, 0o550, 0o555, 0o640, 0o644, 0o660, 0o664, 0o711, 0o777}
	if notOctal != nil || slices.Contains(usual, decimal) {
		return nil
	}
	return diag.Findings{rule.DecimalPermissions.At(mode.At, `write it as "0`+mode.Text+`"`, "%s is decimal, so the file gets mode %#o", mode.Text, decimal)}
}

// findRetyped walks a value. asWords says that its scalars end up on a command line.
func findRetyped(node *yamlx.Node, asWords bool) diag.Findings {
	var findings diag.Findings
	for value := range node.All() {
		if value.Kind != yamlx.Scalar || !value.Plain {
			continue
		}
		if becomes := retypedAs(value, asWords); becomes != "" {
			findings = append(findings, rule.RetypedValue.At(value.At, "put it in quotes", "YAML 1.1 reads this as %s", becomes))
		}
	}
	return findings
}

// retypedAs does not show the value, which could be a password.
func retypedAs(scalar *yamlx.Node, asWord bool) string {
	text, number := scalar.Text, scalar.Type() == yamlx.Int || scalar.Type() == yamlx.Float
	switch {
	case number && strings.Contains(text, ":"):
		return "one number in base 60"
	case scalar.Type() == yamlx.Float && strings.HasSuffix(text, "0") && !strings.HasSuffix(text, ".0"):
		return "a number, which loses its last zero"
	case !asWord:
	case scalar.Type() == yamlx.Int && (strings.ContainsAny(text, "+_") || len(text) > 1 && text[0] == '0'):
		return "a number, which is passed on in plain decimal"
	case scalar.Type() == yamlx.Bool && text != "True" && text != "False":
		return "a boolean, which is passed on as True or False"
	case scalar.Type() == yamlx.Null:
		return "null, which is passed on as None"
	}
	return ""
}
