package reportstore

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/liftoff/liftoff/internal/format/report"
)

const (
	maxReportSize = 1 << 20
	// A timeline is drawn as a table, whose size is the product of these two.
	maxTimelineEntries = 2000
	maxNameLength      = 256
)

var (
	errForeign  = errors.New("it is not a boot report")
	errDamaged  = errors.New("it is a damaged report")
	errTooLarge = errors.New("it is too large for a boot report")
)

func newerFormat(found, known int) error {
	return fmt.Errorf("it has format version %d, and this liftoff reads up to %d: upgrade liftoff", found, known)
}

// decode trusts nothing: whoever may write to a store may write anything.
func decode(document []byte) (report.Report, error) {
	if len(document) > maxReportSize {
		return report.Report{}, errTooLarge
	}
	var head struct {
		Version int             `json:"version"`
		Verdict json.RawMessage `json:"verdict"`
	}
	if json.Unmarshal(document, &head) != nil || head.Version < 1 || head.Verdict == nil {
		return report.Report{}, errForeign
	}
	if head.Version > report.Version {
		return report.Report{}, newerFormat(head.Version, report.Version)
	}
	var r report.Report
	if json.Unmarshal(document, &r) != nil || r.Instance == "" || len(r.Timeline) > maxTimelineEntries ||
		!slices.Contains([]report.Verdict{report.Pending, report.Success, report.Failure}, r.Verdict) ||
		slices.ContainsFunc(r.Timeline, func(e report.Entry) bool { return len(e.Name) > maxNameLength }) {
		return report.Report{}, errDamaged
	}
	return r, nil
}
