package journal

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"github.com/liftoff/liftoff/internal/instance/host"
)

func spareAt(instanceID string) string { return path.Join(SpareDir, instanceID, "journal.json") }

// Load returns the stored journal of an instance, or nil if it has none. A /var
// that was copied in mid-boot holds an outdated one, so the newer copy counts.
func Load(h host.Host, instanceID string) (*Journal, error) {
	stored, err := read(h, StoredAt(instanceID))
	spare, spareErr := read(h, spareAt(instanceID))
	switch {
	case errors.Is(err, ErrTooNew), errors.Is(spareErr, ErrTooNew):
		return nil, errors.Join(err, spareErr)
	case spare == nil && stored == nil:
		return nil, cmp.Or(err, spareErr)
	case stored == nil:
		return spare, nil
	case spare == nil || !spare.isNewerThan(stored):
		return stored, nil
	}
	spare.Identity, spare.UserData, spare.Plans, spare.Abridged = stored.Identity, stored.UserData, stored.Plans, stored.Abridged
	return spare, nil
}

// isNewerThan looks past the revision, which an older agent drops when it saves.
func (j *Journal) isNewerThan(other *Journal) bool {
	if j.IsSettled() != other.IsSettled() {
		return j.IsSettled()
	}
	return cmp.Or(j.Boot-other.Boot, j.Revision-other.Revision) > 0
}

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

// Save stores the journal durably. Even when that fails, the rest of this boot
// sees the new state.
func (j *Journal) Save(h host.Host) error {
	j.Revision++
	id, abridged := j.Report.Instance, *j
	abridged.Identity, abridged.UserData, abridged.Plans, abridged.Abridged = Identity{}, nil, nil, true

	// This boot's copy is first, so that a restart never finds it the older one.
	err := h.WriteState(thisBoot, j)
	var spare sync.WaitGroup
	// A read-only /etc is no reason to fail.
	spare.Go(func() { _ = h.WriteState(spareAt(id), &abridged) })
	err = errors.Join(err, h.WriteState(StoredAt(id), j))
	spare.Wait()

	// The readers of these marks only lose a shortcut without them.
	if j.IsSettled() && !Settled.IsSet(h, id) {
		j.ReleaseSpace(h)
		Settled.hint(h, id)
	}
	if j.Report.Adopted {
		_ = Ungated.Keep(h, id)
	}
	return err
}

// MarkCurrent makes this the journal that Current finds on a stopped disk, and
// drops the spare copies that came with the image.
func (j *Journal) MarkCurrent(h host.Host) error {
	for _, id := range h.List(SpareDir) {
		if id != j.Report.Instance {
			_ = os.RemoveAll(h.Path(path.Join(SpareDir, id))) // They only take up room.
		}
	}
	return h.WriteFile(LastInstance, []byte(j.Report.Instance+"\n"), 0o644)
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
