package report

import (
	"slices"
	"time"
)

// DriftVersion is the format of Drift that this build writes.
const DriftVersion = 1

// DriftStatus is how a machine, or one thing on it, compares with what its boot
// made. The words are CloudFormation's.
type DriftStatus string

// A machine is InSync, Drifted or NotChecked. An item is anything but Drifted.
const (
	InSync     DriftStatus = "IN_SYNC"
	Drifted    DriftStatus = "DRIFTED"
	Modified   DriftStatus = "MODIFIED"
	Deleted    DriftStatus = "DELETED"
	NotChecked DriftStatus = "NOT_CHECKED"
)

// IsDrift reports whether something is known to differ.
func (s DriftStatus) IsDrift() bool { return s == Drifted || s == Modified || s == Deleted }

// Drift is the result of one liftoff verify. Its JSON is a stored format and a public
// one. It must never get a field named verdict or hooks: by those, readers of every
// release tell a boot's report and cfn-hup's results.
type Drift struct {
	Version  int         `json:"version"`
	Status   DriftStatus `json:"drift_status"`
	Instance string      `json:"instance_id"`
	Origin   Origin      `json:"origin,omitzero"`
	// Cause says why a machine is NotChecked.
	Cause     string    `json:"cause,omitempty"`
	CheckedAt time.Time `json:"checked_at,omitzero"`
	// BaselineAt is when the expected state was last recorded.
	BaselineAt time.Time `json:"baseline_at,omitzero"`
	// Counts is of all items, also where Items has been shortened for a store.
	Counts DriftCounts `json:"counts"`
	Items  []DriftItem `json:"items"`
	Notes  []string    `json:"notes,omitempty"`
}

// DriftCounts is how many items have each status.
type DriftCounts struct {
	InSync     int `json:"in_sync"`
	Modified   int `json:"modified"`
	Deleted    int `json:"deleted"`
	NotChecked int `json:"not_checked"`
}

// Drifted is how many items are known to differ.
func (c DriftCounts) Drifted() int { return c.Modified + c.Deleted }

// DriftItem is one thing that the boot made or declared.
type DriftItem struct {
	// Kind is a word such as file, package, user, service or check. Readers take any.
	Kind        string       `json:"kind"`
	Name        string       `json:"name"`
	Status      DriftStatus  `json:"status"`
	Differences []Difference `json:"differences,omitempty"`
	// Detail says why an item is NotChecked, or more about its drift.
	Detail string `json:"detail,omitempty"`
}

// Difference is one property of an item, such as its mode. Expected and Actual are
// both empty where they would tell of a secret.
type Difference struct {
	Property string `json:"property"`
	Expected string `json:"expected,omitempty"`
	Actual   string `json:"actual,omitempty"`
}

// NewDrift counts the items, and is Drifted if any has drifted and otherwise InSync.
// The caller makes it NotChecked, with a Cause, where there is nothing to compare with.
func NewDrift(instance string, checkedAt time.Time, items []DriftItem) Drift {
	d := Drift{Version: DriftVersion, Status: InSync, Instance: instance, CheckedAt: checkedAt.UTC(), Items: append([]DriftItem{}, items...)}
	d.Counts = DriftCounts{InSync: d.count(InSync), Modified: d.count(Modified), Deleted: d.count(Deleted), NotChecked: d.count(NotChecked)}
	if d.Counts.Drifted() > 0 {
		d.Status = Drifted
	}
	return d
}

// DriftedItems are those that are known to differ.
func (d Drift) DriftedItems() []DriftItem {
	return slices.DeleteFunc(slices.Clone(d.Items), func(item DriftItem) bool { return !item.Status.IsDrift() })
}

func (d Drift) count(status DriftStatus) (n int) {
	for _, item := range d.Items {
		if item.Status == status {
			n++
		}
	}
	return n
}
