package build

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/liftoff/liftoff/internal/author/lock"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/rule"
)

// lockAgent puts the agents of the lock in the place of "locked".
func (b *builder) lockAgent() {
	if !b.spec.Agent.Locked && !b.options.LockedAgent {
		return
	}
	b.spec.Agent = plan.Agent{}
	at := b.home
	if !b.options.LockedAgent {
		at = b.spec.Positions.At("agent")
	}
	name, data, err := b.readLock()
	switch {
	case b.options.AgentSHA256 != "":
		b.fail(rule.InvalidLock, at, "leave it out, or give the agent's URL too", "a digest is given for an agent that is locked")
	case errors.Is(err, fs.ErrNotExist) && b.options.Lock == "":
		b.fail(rule.InvalidLock, at, "run liftoff publish s3://BUCKET/PREFIX in this folder, which writes it", "the agent is locked, and no %s was found", lock.Name)
	case err != nil:
		b.fail(rule.InvalidLock, at, "liftoff publish writes it", "cannot read the lock: %v", err)
	default:
		locked, findings := lock.Parse(name, data)
		if b.findings = append(b.findings, findings...); locked != nil {
			b.spec.Agent = locked.Plan()
		}
	}
}

func (b *builder) readLock() (name string, data []byte, err error) {
	if b.options.Confined {
		data, err = b.folder.read(lock.Name)
		return b.folder.shownName(lock.Name), data, err
	}
	if name = b.options.Lock; name == "" {
		if name, err = lock.Nearest(filepath.Dir(b.spec.Name)); err != nil {
			return "", nil, err
		}
	}
	file, err := os.Open(name)
	if err != nil {
		return "", nil, err
	}
	defer file.Close()
	data, err = io.ReadAll(io.LimitReader(file, lock.MaxSize+1))
	return name, data, err
}
