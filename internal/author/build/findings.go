package build

import (
	"slices"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/rule"
)

// reporter gathers the findings of one build.
type reporter struct {
	// home is where findings about the whole build point.
	home              diag.Position
	allow             []string
	findings, repairs diag.Findings
}

// fail records an error that no allow list can accept.
func (r *reporter) fail(broken rule.Rule, at diag.Position, hint, format string, args ...any) {
	r.findings = append(r.findings, broken.As(diag.Error).At(at, hint, format, args...))
}

// report records findings that the build can go on from, unless the spec allows them.
func (r *reporter) report(findings ...diag.Finding) {
	for _, finding := range findings {
		if !slices.Contains(r.allow, finding.Rule) {
			r.findings = append(r.findings, finding)
		}
	}
}

// reportRepair records a fault of the input that the output no longer has.
func (r *reporter) reportRepair(fault diag.Finding) {
	fault.Severity, fault.Message, fault.Hint = diag.Note, "repaired: "+fault.Message, ""
	r.report(fault)
	r.repairs = append(r.repairs, fault)
}

// inOtherFile follows a line's number, where that line is in a spec which is extended.
func inOtherFile(there, here diag.Position) string {
	if there.File == here.File {
		return ""
	}
	return " of " + there.File
}
