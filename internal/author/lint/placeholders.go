package lint

import (
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/base/redact"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/mime"
)

// openText is user data with placeholders.
type openText struct {
	*cfntemplate.Value

	lines []string
	// inserts says that a placeholder starts some line, and so may bring any structure.
	inserts bool
}

// withoutGuesses drops the findings that the real values might not have.
func withoutGuesses(value *cfntemplate.Value, findings diag.Findings) (sure diag.Findings) {
	text := openText{Value: value, lines: strings.Split(string(value.Data), "\n")}
	text.inserts = slices.ContainsFunc(text.lines, ref.Starts)
	for _, f := range findings {
		switch {
		case text.holdsForAnyValue(f):
			sure = append(sure, f)
		case isSyntax(f):
			sure = append(sure, rule.NotEvaluated.At(f.Position, "lint the user data of a deployed instance",
				"this can be parsed only with the values of a deployment, so the part is not checked"))
		}
	}
	return sure
}

func isSyntax(f diag.Finding) bool {
	return f.Rule == rule.InvalidYAML.ID || f.Rule == rule.ShellSyntax.ID || f.Rule == rule.InvalidBottlerocket.ID && strings.Contains(f.Message, "TOML")
}

func (t openText) line(number int) string {
	if number < 1 || number > len(t.lines) {
		return ""
	}
	return t.lines[number-1]
}

// aboutForm are the rules that judge the keys or the envelope around a value, and never the value.
var aboutForm = []string{
	rule.MisspeltKey.ID, rule.DeprecatedKey.ID, rule.ReplacedKey.ID, rule.UnknownKey.ID, rule.DuplicateKey.ID, rule.YAMLTab.ID,
	mime.RuleNoMarker, mime.RuleNoShebang, mime.RuleTextBeforeShebang, mime.RuleCarriageReturn, mime.RuleBase64UserData, mime.RuleNonASCII,
	rule.CommandNotText.ID, rule.SelfSignal.ID, rule.LateProxy.ID, rule.RefusedByTarget.ID, rule.LostInRewrite.ID, rule.StandaloneUnsupported.ID, rule.UnknownNodeKey.ID,
}

// aboutAbsence are the rules for something missing, which a placeholder may bring.
var aboutAbsence = []string{rule.MissingCluster.ID, rule.ModuleNotRun.ID, rule.ScriptNotRun.ID, rule.PowerStateCancelled.ID}

var aboutNodeScripts = []string{rule.AL2Bootstrap.ID, rule.WaitsForKubelet.ID, rule.NodeadmInScript.ID, rule.SignalBeforeJoin.ID}

func (t openText) holdsForAnyValue(f diag.Finding) bool {
	line := t.line(f.Line)
	switch {
	case f.Rule == rule.TooLarge.ID:
		return t.KnownBytes() > mime.MaxSize || len(t.Data) <= mime.MaxSize
	case f.Rule == rule.InvalidPlan.ID || f.Rule == rule.UnknownOwner.ID:
		return false
	case rule.Signals.Has(f.Rule):
		return true
	case f.Rule == rule.InvalidYAML.ID || f.Rule == rule.ShellSyntax.ID:
		return !t.inserts
	case ref.Starts(line), t.inserts && slices.Contains(aboutAbsence, f.Rule):
		return false
	case rule.Shell.Has(f.Rule), slices.Contains(aboutNodeScripts, f.Rule):
		return !strings.HasPrefix(line, "#!") || !t.IsOpenOn(f.Line)
	case ref.In(f.Message):
		return false
	case slices.Contains(aboutForm, f.Rule):
		return true
	case IsAboutASecret(f) && t.IsOpenOn(f.Line):
		_, found := redact.Find(ref.Replace(line, "$value"))
		return found
	}
	// A value may start on the line below its key or block header.
	return !t.IsOpenOn(f.Line) && !ref.Starts(t.line(f.Line+1))
}
