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
	size, knownBytes int
	lines            []string
	isOpenOn         func(line int) bool
	// inserts says that a placeholder starts some line, and so may bring any structure.
	inserts bool
}

// withoutGuesses drops the findings that the real values might not have.
func withoutGuesses(value *cfntemplate.Value, findings diag.Findings) diag.Findings {
	return newOpenText(value.Data, value.KnownBytes(), value.IsOpenOn).sure(findings)
}

func newOpenText(data []byte, knownBytes int, isOpenOn func(line int) bool) openText {
	lines := strings.Split(string(data), "\n")
	return openText{len(data), knownBytes, lines, isOpenOn, slices.ContainsFunc(lines, ref.Starts)}
}

func (t openText) sure(findings diag.Findings) (sure diag.Findings) {
	for _, f := range findings {
		switch {
		case t.holdsForAnyValue(f):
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
	mime.RuleNoMarker, mime.RuleNoShebang, mime.RuleTextBeforeShebang, mime.RuleCarriageReturn, mime.RuleBase64UserData, mime.RuleNonASCII, mime.RuleTextOutsideParts,
	rule.CommandNotText.ID, rule.SelfSignal.ID, rule.LateProxy.ID, rule.RefusedByTarget.ID, rule.LostInRewrite.ID, rule.StandaloneUnsupported.ID, rule.UnknownNodeKey.ID,
}

// aboutAbsence are the rules for something missing, which a placeholder may bring.
var aboutAbsence = []string{rule.MissingCluster.ID, rule.ModuleNotRun.ID, rule.ScriptNotRun.ID, rule.PowerStateCancelled.ID, rule.UnsetVariable.ID}

var aboutNodeScripts = []string{rule.AL2Bootstrap.ID, rule.WaitsForKubelet.ID, rule.NodeadmInScript.ID, rule.SignalBeforeJoin.ID}

func (t openText) holdsForAnyValue(f diag.Finding) bool {
	line := t.line(f.Line)
	switch {
	case f.Rule == rule.TooLarge.ID:
		return t.knownBytes > mime.MaxSize || t.size <= mime.MaxSize
	case f.Rule == rule.InvalidPlan.ID || f.Rule == rule.UnknownOwner.ID:
		return false
	case rule.Signals.Has(f.Rule):
		return true
	case f.Rule == rule.InvalidYAML.ID || f.Rule == rule.ShellSyntax.ID:
		return !t.inserts
	case ref.Starts(line), t.inserts && slices.Contains(aboutAbsence, f.Rule):
		return false
	case rule.Shell.Has(f.Rule), slices.Contains(aboutNodeScripts, f.Rule):
		return !strings.HasPrefix(line, "#!") || !t.isOpenOn(f.Line)
	case ref.In(f.Message):
		return false
	case slices.Contains(aboutForm, f.Rule):
		return true
	case IsAboutASecret(f) && t.isOpenOn(f.Line):
		_, found := redact.Find(ref.Replace(line, "$value"))
		return found
	}
	// A value may start on the line below its key or block header.
	return !t.isOpenOn(f.Line) && !ref.Starts(t.line(f.Line+1))
}
