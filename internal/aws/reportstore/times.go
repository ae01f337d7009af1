package reportstore

import (
	"fmt"
	"slices"
	"time"

	"github.com/liftoff/liftoff/internal/format/report"
)

// Period is when the store got the first and the last report of a group.
type Period struct {
	First time.Time `json:"first_stored_at,omitzero"`
	Last  time.Time `json:"last_stored_at,omitzero"`
}

func (p *Period) include(at time.Time) {
	if p.First.IsZero() || at.Before(p.First) {
		p.First = at
	}
	if at.After(p.Last) {
		p.Last = at
	}
}

// lines is empty if the store gave no times.
func (p Period) lines() []string {
	switch first, last := p.First.Format(time.RFC3339), p.Last.Format(time.RFC3339); {
	case p.First.IsZero():
		return nil
	case first == last:
		return []string{"Reported at " + first}
	default:
		return []string{"Reported from " + first + " to " + last}
	}
}

// Spread is how long a group's boots ran until their verdict.
type Spread struct {
	Min    report.Seconds `json:"min"`
	Median report.Seconds `json:"median"`
	Max    report.Seconds `json:"max"`
}

func spreadOf(times []report.Seconds) Spread {
	if len(times) == 0 {
		return Spread{}
	}
	slices.Sort(times)
	return Spread{Min: times[0], Median: times[(len(times)-1)/2], Max: times[len(times)-1]}
}

func (s Spread) lines() []string {
	switch {
	case s.Max == 0:
		return nil
	case s.Min == s.Max:
		return []string{"Took " + s.Max.String()}
	}
	return []string{fmt.Sprintf("Took %s to %s, with a median of %s", s.Min, s.Max, s.Median)}
}
