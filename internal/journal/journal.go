// Package journal is the agent's memory of one instance. It lets a reboot or a
// crash resume, and keeps a verdict from ever being reached twice.
package journal

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/liftoff/liftoff/internal/awsapi"
	"github.com/liftoff/liftoff/internal/host"
	"github.com/liftoff/liftoff/internal/report"
)

// Version is the format that this build writes.
const Version = 1

// Journal is all that the agent knows about one instance. It holds the identity
// documents and the user data, so only root may read it.
type Journal struct {
	Version int           `json:"version"`
	Report  report.Report `json:"report"`

	// Identity and UserData are from the first contact with IMDS. The user data
	// holds the plan, and later edits to it change nothing.
	Identity awsapi.Identity `json:"identity,omitzero"`
	UserData []byte          `json:"user_data,omitempty"`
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
	// Running stays set if the agent does not stop by itself. Crashes counts how
	// often it was found set within one boot.
	Running bool `json:"running,omitempty"`
	Crashes int  `json:"crashes,omitempty"`

	// Published is whether the report has been sent, as far as it could be.
	Published bool `json:"published,omitempty"`
	// InWarmPool is whether the launch hook is to be completed once more.
	InWarmPool bool `json:"in_warm_pool,omitempty"`

	VerdictAt   time.Time `json:"verdict_at,omitzero"`
	VerdictBoot int       `json:"verdict_boot,omitempty"`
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

// Load returns the stored journal of an instance, or nil if it has none.
func Load(h host.Host, instanceID string) (*Journal, error) { return read(h, StoredAt(instanceID)) }

// ThisBoot returns the journal as last saved since the machine started, or nil.
func ThisBoot(h host.Host) (*Journal, error) { return read(h, thisBoot) }

// Current returns the journal to show for a host, or nil. On a running system
// that is only ever this boot's: what is on its disk may be the image's.
func Current(h host.Host) (*Journal, error) {
	if j, err := ThisBoot(h); j != nil || err != nil || h.IsLive() {
		return j, err
	}
	instanceID, err := h.ReadFile(LastInstance)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil //nolint:nilnil // Having no journal is not an error.
	} else if err != nil {
		return nil, err
	}
	return Load(h, strings.TrimSpace(string(instanceID)))
}

func read(h host.Host, name string) (*Journal, error) {
	data, err := h.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil //nolint:nilnil // Having no journal is not an error.
	} else if err != nil {
		return nil, err
	}
	j, err := Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", h.Path(name), err)
	}
	return j, nil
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

// Save stores the journal durably. Even when that fails, the rest of this boot
// sees the new state.
func (j *Journal) Save(h host.Host) error {
	data, err := json.Marshal(j)
	if err != nil {
		return err
	}
	// This boot's copy is first, so that a restart never finds it the older one.
	id := j.Report.Instance
	err = errors.Join(h.WriteFile(thisBoot, data, 0o600), h.WriteFile(StoredAt(id), data, 0o600))
	if (j.Report.Adopted || j.Report.Verdict != report.Pending) && !h.Exists(Settled(id)) {
		j.ReleaseSpace(h)
		// Its readers only lose a shortcut without it.
		_ = os.WriteFile(h.Path(Settled(id)), nil, 0o644)
	}
	if j.Report.Adopted {
		// The boothook also goes by cloud-init's own record of an earlier boot.
		_ = os.WriteFile(h.Path(Ungated(id)), nil, 0o644)
	}
	return err
}

// MarkCurrent makes this the journal that Current finds on a stopped disk.
func (j *Journal) MarkCurrent(h host.Host) error {
	return h.WriteFile(LastInstance, []byte(j.Report.Instance+"\n"), 0o644)
}

// Adopt marks an instance whose first boot is not the agent's to judge.
func (j *Journal) Adopt(why string) {
	j.Report.Adopted = true
	j.Report.Summary = "no verdict will be given: " + why
	j.Report.Cause = j.Report.Summary
}

func (j *Journal) ballast(h host.Host) string {
	return h.Path(InstanceDir(j.Report.Instance) + "/ballast")
}

// ReserveSpace keeps room for a verdict on a disk that the boot may fill. On one
// that is already full it does nothing, and Save says so.
func (j *Journal) ReserveSpace(h host.Host) {
	const size = 256 << 10
	if os.MkdirAll(filepath.Dir(j.ballast(h)), 0o755) == nil {
		_ = os.WriteFile(j.ballast(h), make([]byte, size), 0o600)
	}
}

// ReleaseSpace gives that room back.
func (j *Journal) ReleaseSpace(h host.Host) { _ = os.Remove(j.ballast(h)) }
