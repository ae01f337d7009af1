package compose

import (
	"fmt"
	"slices"

	"github.com/liftoff/liftoff/diag"
)

// The rules of this package's own findings.
const (
	ruleVersion        = "spec-version"
	ruleTarget         = "unknown-target"
	ruleUnreadableFile = "unreadable-file"
	ruleUnfilledRef    = "unfilled-ref"
	ruleUnusedSet      = "unused-set"
	ruleUnknownRule    = "unknown-rule"
	ruleInvalidPlan    = "invalid-plan"
	ruleExistingPlan   = "existing-plan"
	ruleSelfSignal     = "self-signal"
	ruleRunOrder       = "run-order"
	ruleWindowsScript  = "windows-script"
	ruleUnwritable     = "unwritable-part"
	ruleJoinUnchecked  = "join-unchecked"
	ruleTooLarge       = "too-large"
)

func newFinding(severity diag.Severity, rule string, at diag.Position, hint, format string, args ...any) diag.Finding {
	return diag.Finding{Rule: rule, Severity: severity, Position: at, Message: fmt.Sprintf(format, args...), Hint: hint}
}

// fail records an error that no allow list can accept.
func (b *builder) fail(rule string, at diag.Position, hint, format string, args ...any) {
	b.findings = append(b.findings, newFinding(diag.Error, rule, at, hint, format, args...))
}

// report records findings that the build can go on from, unless the spec allows them.
func (b *builder) report(findings ...diag.Finding) {
	for _, finding := range findings {
		if !slices.Contains(b.spec.Allow, finding.Rule) {
			b.findings = append(b.findings, finding)
		}
	}
}

// reportRepair records a fault of the input that the output no longer has.
func (b *builder) reportRepair(fault diag.Finding) {
	fault.Severity, fault.Message, fault.Hint = diag.Note, "repaired: "+fault.Message, ""
	b.report(fault)
}
