package reportstore

import (
	"encoding/json"
	"errors"
	"fmt"
	"sync"
)

// limits bound a read. Past any but detail it fails, since the part left unread could hold a FAILURE.
type limits struct {
	items, pages, bytes int
	// detail is how many bytes are held before reports begin to lose their details.
	detail int
}

var usualLimits = limits{items: 100_000, pages: 1000, bytes: 256 << 20, detail: 8 << 20}

var errTooMuch = errors.New("there is too much to read")

func (l limits) exceeded() error {
	return fmt.Errorf("%w (the limits are %d reports, %d MiB and %d pages): narrow it with --since, --until or --instance",
		errTooMuch, l.items, l.bytes>>20, l.pages)
}

// memory counts what one read holds. It is safe for concurrent use.
type memory struct {
	limits limits
	brief  bool

	mu   sync.Mutex
	held int
	// samples has the causes of which a whole report was kept past limits.detail, and sampled their bytes.
	samples map[likeness]bool
	sampled int
}

// admit counts the item, after taking from it the details that there is no room for.
func (m *memory) admit(found *item, chosen bool) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.held > m.limits.detail && found.hasDetails() && (!chosen || m.brief && !m.takeSample(found)) {
		found.LogTail, found.Notes, found.Timeline, found.Signals = nil, nil, nil, nil
		rest, _ := json.Marshal(found.Report) // It came from JSON.
		found.size = len(rest)
	}
	if m.held += found.size; m.held > m.limits.bytes {
		return m.limits.exceeded()
	}
	return nil
}

func (m *memory) release(dropped *item) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.held -= dropped.size
}

// takeSample is true for the first report of each cause, so that a late and rare failure still shows its output.
func (m *memory) takeSample(found *item) bool {
	if m.sampled > m.limits.detail {
		return false
	}
	key := likenessOf(found.Report)
	if m.samples[key] {
		return false
	}
	if m.samples == nil {
		m.samples = map[likeness]bool{}
	}
	m.samples[key], m.sampled = true, m.sampled+found.size
	return true
}

func (i *item) hasDetails() bool {
	return len(i.LogTail)+len(i.Notes)+len(i.Timeline)+len(i.Signals) > 0
}
