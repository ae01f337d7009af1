package provider

import (
	"net/http"
	"sync"
	"time"
)

// storeClock tells when the apply began by the store's clock, which dates the reports.
// Were this machine's clock trusted, one that is slow would let old reports count,
// and one that is fast would lose new ones. It learns from the Date of each answer.
type storeClock struct {
	next  http.RoundTripper
	began time.Time

	mu sync.Mutex
	// latest is the latest that the store's clock can have shown at began.
	latest time.Time
}

func (c *storeClock) RoundTrip(request *http.Request) (*http.Response, error) {
	running := time.Since(c.began)
	response, err := c.next.RoundTrip(request)
	// A refusal may be a proxy's, with a clock of its own.
	if err != nil || response.StatusCode != http.StatusOK {
		return response, err
	}
	if date, err := http.ParseTime(response.Header.Get("Date")); err == nil {
		// The header drops the fraction of its second.
		c.narrow(date.Add(time.Second - running))
	}
	return response, nil
}

func (c *storeClock) narrow(bound time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.latest.IsZero() || bound.Before(c.latest) {
		c.latest = bound
	}
}

// start errs on the late side, by about a second, which is less than any instance takes to launch.
func (c *storeClock) start() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.latest.IsZero() {
		return c.began
	}
	return c.latest
}
