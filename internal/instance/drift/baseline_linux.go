package drift

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/liftoff/liftoff/internal/base/wait"
	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/instance/journal"
)

// version is the format that this build writes.
const version = 1

const lockFile = journal.RunDir + "/baseline.lock"

// The kinds of subject.
const (
	kindFile    = "file"
	kindPackage = "package"
	kindGroup   = "group"
	kindUser    = "user"
	kindService = "service"
	kindCheck   = "check"
)

// subject is one thing that the boot has declared.
type subject struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Manager is a package's, and is empty for the system's own.
	Manager string `json:"manager,omitempty"`
	// Pinned is whether a package's version, or that a service runs or not, was declared.
	Pinned bool `json:"pinned,omitempty"`
	// OnlyLink marks a declared link: what it leads to is somebody else's.
	OnlyLink bool `json:"only_link,omitempty"`
}

type identity struct{ kind, manager, name string }

func (s subject) identity() identity { return identity{s.Kind, s.Manager, s.Name} }

// state is how a subject was found. Each kind fills in its own fields.
type state struct {
	// Absent and Unread, which is why it could not be looked at, leave the rest empty.
	Absent bool   `json:"absent,omitempty"`
	Unread string `json:"unread,omitempty"`

	// Link is where a file's name leads. The next five are of what is there.
	Link   string `json:"link,omitempty"`
	Type   string `json:"type,omitempty"`
	Digest string `json:"digest,omitempty"`
	Mode   uint32 `json:"mode,omitempty"`
	UID    int    `json:"uid,omitempty"`
	GID    int    `json:"gid,omitempty"`

	Version string `json:"version,omitempty"`

	Home   string `json:"home,omitempty"`
	Shell  string `json:"shell,omitempty"`
	Groups string `json:"groups,omitempty"`

	Running bool   `json:"running,omitempty"`
	Enabled string `json:"enabled,omitempty"`
}

type entry struct {
	subject
	state

	// Boot is the journal's count of boots when the state was read.
	Boot int `json:"boot"`
}

// baseline is the expected state of one instance. Only root may read it.
type baseline struct {
	Version int       `json:"version"`
	At      time.Time `json:"at"`
	// Salt goes into each digest, since any file may hold a secret.
	Salt    string  `json:"salt"`
	Entries []entry `json:"entries"`
}

func (b baseline) subjects() []subject {
	subjects := make([]subject, len(b.Entries))
	for i, e := range b.Entries {
		subjects[i] = e.subject
	}
	return subjects
}

func baselineFile(instanceID string) string {
	return journal.InstanceDir(instanceID) + "/baseline.json"
}

var errNoBaseline = errors.New("no baseline was recorded at the verdict, as by an earlier release of liftoff")

func load(h host.Host, instanceID string) (baseline, error) {
	data, err := h.ReadFile(baselineFile(instanceID))
	if errors.Is(err, fs.ErrNotExist) {
		return baseline{}, errNoBaseline
	} else if err != nil {
		return baseline{}, err
	}
	b, err := parse(data)
	if err != nil {
		return baseline{}, fmt.Errorf("%s %w", h.Path(baselineFile(instanceID)), err)
	}
	return b, nil
}

func parse(data []byte) (b baseline, err error) {
	switch err := json.Unmarshal(data, &b); {
	case b.Version > version:
		return baseline{}, errors.New("was written by a newer liftoff")
	case err != nil || b.Version < 1:
		return baseline{}, errors.New("is damaged")
	}
	return b, nil
}

func (b baseline) save(h host.Host, instanceID string) error {
	return h.WriteState(baselineFile(instanceID), b)
}

// Lock makes [Verify] and cfn-hup wait for a baseline that is being recorded.
func Lock(ctx context.Context, h host.Host) (unlock func()) {
	return lock(ctx, h, os.O_CREATE, unix.LOCK_EX)
}

func awaitWriter(ctx context.Context, h host.Host) {
	ctx, cancel := context.WithTimeout(ctx, recordLimit)
	defer cancel()
	lock(ctx, h, 0, unix.LOCK_SH)()
}

// lock goes on without one if none can be had: the baseline is replaced whole in any case.
func lock(ctx context.Context, h host.Host, flag, how int) (unlock func()) {
	const interval = 10 * time.Millisecond
	file, err := os.OpenFile(h.Path(lockFile), os.O_RDONLY|flag, 0o600)
	if err != nil {
		return func() {}
	}
	_ = wait.Poll(ctx, wait.Steady(interval), func() bool {
		return !errors.Is(unix.Flock(int(file.Fd()), how|unix.LOCK_NB), unix.EWOULDBLOCK)
	})
	return func() { file.Close() }
}
