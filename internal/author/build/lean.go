package build

import (
	"slices"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/rule"
)

// leanIfNeeded builds again without the boothook's own report, if the user data is too large
// with it. Should that not fit either, its error gives the least that has to go.
func leanIfNeeded(start func() *builder, build func(*builder) []byte) Result {
	b := start()
	full := b.result(build(b))
	if !full.Plan.Report.HasStore() || !slices.ContainsFunc(full.Findings, func(f diag.Finding) bool { return f.Rule == rule.TooLarge.ID }) {
		return full
	}
	b = start()
	b.lean = true
	userData := build(b)
	if !b.findings.HasErrors() {
		b.report(rule.NoBoothookReport.At(b.spec.Positions.At("report"), downloadHint,
			"there is no room for the boothook's own report, so an instance whose agent never starts stores none; it still signals FAILURE"))
	}
	return b.result(userData)
}
