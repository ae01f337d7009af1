// Package journal is the agent's memory of one instance. It lets a reboot or a
// crash resume, and keeps a verdict from ever being reached twice.
package journal

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/liftoff/liftoff/internal/format/report"
)

// Version is the format that this build writes.
const Version = 1

// EditedNote is in the report of an instance that has booted with other user data than its first.
const EditedNote = "the user data has been edited since the first boot; the edit changes nothing here"

// Journal is all that the agent knows about one instance. It holds the identity
// documents and the user data, so only root may read it.
type Journal struct {
	Version int           `json:"version"`
	Report  report.Report `json:"report"`
	// Revision counts the saves, and so tells the newer of two copies.
	Revision int `json:"revision,omitempty"`
	// Abridged marks a copy without Identity, UserData and Plans.
	Abridged bool `json:"abridged,omitempty"`

	// Identity and UserData are from the first contact with IMDS. The user data
	// holds the plan, and later edits to it change nothing.
	Identity Identity `json:"identity,omitzero"`
	UserData []byte   `json:"user_data,omitempty"`
	// Plans has the boothook of each plan, if an #include brought one.
	Plans [][]byte `json:"plans,omitempty"`

	// Boot counts the boots in which the agent ran, from 1.
	Boot int `json:"boot"`
	// CloudInitBoot is the boot in which cloud-init began on the user data.
	CloudInitBoot int `json:"cloud_init_boot,omitempty"`
	// Standalone is whether the stages are the agent's to run, and Tasks how far it is.
	Standalone bool               `json:"standalone,omitempty"`
	Tasks      map[string]TaskRun `json:"tasks,omitempty"`
	// Metadata is what the stages have read of IMDS, which the user data may go on to block.
	Metadata map[string]string `json:"metadata,omitempty"`
	// RebootEnds is a boot that a finished step or task has asked to end.
	RebootEnds int `json:"reboot_ends,omitempty"`
	// CfnInit is unset where the user data runs no cfn-init.
	CfnInit CfnInit `json:"cfn_init,omitzero"`
	// Running stays set if the agent does not stop by itself. Crashes counts how
	// often it was found set within one boot.
	Running bool `json:"running,omitempty"`
	Crashes int  `json:"crashes,omitempty"`

	// Published is whether the report has been sent, as far as it could be.
	Published bool `json:"published,omitempty"`
	// InWarmPool is whether the launch hook is to be completed once more.
	InWarmPool bool `json:"in_warm_pool,omitempty"`
	// PoolKeepsMemory is whether the pool hands its instances back without a boot.
	PoolKeepsMemory bool `json:"pool_keeps_memory,omitempty"`

	VerdictAt   time.Time `json:"verdict_at,omitzero"`
	VerdictBoot int       `json:"verdict_boot,omitempty"`
}

// Identity is the instance's identity document and its signature, as IMDS serves them.
type Identity struct {
	Document  []byte `json:"document"`
	Signature []byte `json:"signature"`
}

// TaskRun is the latest run of a module or script.
type TaskRun struct {
	Boot  int  `json:"boot"`
	Ended bool `json:"ended,omitempty"`
}

// NoteTask records that a task has begun or ended in this boot.
func (j *Journal) NoteTask(name string, ended bool) {
	if j.Tasks == nil {
		j.Tasks = map[string]TaskRun{}
	}
	j.Tasks[name] = TaskRun{Boot: j.Boot, Ended: ended}
}

// New starts the journal of an instance.
func New(instanceID string) *Journal {
	return &Journal{Version: Version, Report: report.Report{
		Version:   report.Version,
		Verdict:   report.Pending,
		Instance:  instanceID,
		StartedAt: time.Now().UTC().Truncate(time.Second),
	}}
}

// ErrTooNew means that a later release wrote the journal.
var ErrTooNew = errors.New("the journal was written by a newer liftoff")

// Parse reads a journal of any released format.
func Parse(data []byte) (*Journal, error) {
	var j Journal
	err := json.Unmarshal(data, &j)
	switch {
	case j.Version > Version:
		return nil, ErrTooNew
	case err != nil:
		return nil, fmt.Errorf("the journal is damaged: %w", err)
	case j.Version < 1 || j.Report.Instance == "":
		return nil, errors.New("the journal is damaged: it names no version or no instance")
	}
	return &j, nil
}

// IsSettled reports whether the instance has its verdict, or will never get one.
func (j *Journal) IsSettled() bool { return j.Report.Adopted || j.Report.Verdict != report.Pending }

// Adopt marks an instance whose first boot is not the agent's to judge.
func (j *Journal) Adopt(why string) {
	j.Report.Adopted = true
	j.Report.Summary = "no verdict will be given: " + why
	j.Report.Cause = j.Report.Summary
}
