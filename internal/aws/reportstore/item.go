package reportstore

import (
	"errors"
	"time"

	"github.com/liftoff/liftoff/internal/format/report"
)

// item is an object or an event: a report, cfn-hup's results, a drift result, or the reason why it is none.
// Of the embedded report, the other kinds fill only the instance and its origin.
type item struct {
	Stored

	kind    kind
	hooks   []report.Hook
	drift   *report.Drift
	name    string
	skipped error
	// size is about how many bytes the item holds on to.
	size int
}

type kind int

const (
	skippedKind kind = iota
	bootKind
	hooksKind
	driftKind
)

func (r *Reader) newItem(name string, at time.Time, document []byte) *item {
	found := &item{name: name, size: len(document)}
	if found.StoredAt = at.UTC(); r.Drift {
		drift, err := decodeDrift(document)
		found.kind, found.drift, found.skipped = driftKind, &drift, err
		found.Instance, found.Origin = drift.Instance, drift.Origin
	} else {
		found.kind = bootKind
		found.Report, found.skipped = decode(document)
	}
	if errors.Is(found.skipped, errForeign) {
		if hooks, ok := decodeHooks(document); ok {
			found.kind, found.hooks, found.skipped = hooksKind, hooks.Hooks, nil
			found.Instance, found.Origin = hooks.Instance, hooks.Origin
		}
	}
	if found.skipped != nil {
		return &item{name: name, skipped: found.skipped}
	}
	return found
}

// latest has each instance's latest item of each kind. What was skipped goes by its name,
// so a stream of someone else's is worth one note, however long it is.
type latest map[itemKey]*item

type itemKey struct {
	kind kind
	name string
}

// add returns the item that lost its place, if any did. Of two with one time, the later added counts.
func (l latest) add(found *item) (dropped *item) {
	key := itemKey{found.kind, found.Instance}
	if found.kind == skippedKind {
		key.name = found.name
	}
	if dropped = l[key]; dropped != nil && found.StoredAt.Before(dropped.StoredAt) {
		return found
	}
	l[key] = found
	return dropped
}
