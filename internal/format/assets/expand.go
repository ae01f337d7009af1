package assets

import (
	"slices"

	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/mime"
)

// Expand gives the parts that a stub stands for: the same parts in the same order, with
// the scripts themselves, the whole plan in its boothook, and the files in a cloud-config
// as far as they fit. It checks every object.
//
// Parts that are no stub stay as they are, as do all parts if s is nil or there is an error.
func (s Source) Expand(parts []mime.Part) ([]mime.Part, error) {
	at := slices.IndexFunc(parts, userdata.IsPlan)
	if s == nil || at < 0 {
		return parts, nil
	}
	stub, _ := plan.FromBoothook(parts[at].Body) // Each reader has its own way to tell of damage.
	if !stub.IsStub() {
		return parts, nil
	}
	whole, err := s.Plan(stub)
	if err != nil {
		return parts, err
	}
	expanded := slices.Clone(parts)
	for i, part := range parts {
		if digest, standsIn := plan.StandsFor(part.Body); standsIn {
			if expanded[i].Body, err = s.Read(digest); err != nil {
				return parts, err
			}
			expanded[i].Encoded = true
		}
	}
	if expanded, whole, err = s.showFiles(expanded, whole); err != nil {
		return parts, err
	}
	if expanded[at].Body, err = plan.WithPlan(parts[at].Body, whole); err != nil {
		return parts, err
	}
	return expanded, nil
}

// IsStub reports whether the parts need objects.
func IsStub(parts []mime.Part) bool {
	return slices.ContainsFunc(parts, func(part mime.Part) bool {
		if !userdata.IsPlan(part) {
			return false
		}
		p, _ := plan.FromBoothook(part.Body) // A damaged plan names no object.
		return p.IsStub()
	})
}
