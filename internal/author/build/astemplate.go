package build

import (
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/rule"
)

// judgeAsTemplate adds what a build for CloudFormation says of the size. That build has
// less room: it allows for each value's length, and cannot compress what holds one.
func (r *Result) judgeAsTemplate(options Options, deferred func(Options) Result) {
	if !options.MayDefer || r.Findings.HasErrors() || len(r.Unfilled) == 0 {
		return
	}
	options.MayDefer = false
	other := deferred(options)
	r.FilledSize = other.FilledSize
	// Only CloudFormation has pseudo parameters. Any other ref may yet be filled by --set or Terraform.
	isSure := slices.ContainsFunc(r.Unfilled, func(name string) bool { return strings.HasPrefix(name, "AWS::") })
	for _, finding := range other.Findings {
		if finding.Rule != rule.TooLarge.ID {
			continue
		}
		if !isSure {
			finding.Severity = diag.Warning
		}
		r.Findings = append(r.Findings, finding)
	}
}
