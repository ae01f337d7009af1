// Package plan is the agent's half of a spec: what the composer writes into
// user data and the agent reads back. The json tags are also the spec's keys.
package plan

import "time"

// Version is the newest plan format that this build reads.
const Version = 1

// DefaultTimeout is the deadline of a built plan that names none.
const DefaultTimeout = 30 * time.Minute

// Plan is what the agent is asked to do on one instance. Version and Signal
// keep their shape in every format, so that any agent can report a plan that
// it is too old to run.
type Plan struct {
	Version int    `json:"version"`
	Signal  Signal `json:"signal,omitzero"`

	Env   map[string]Value `json:"env,omitempty"`
	Steps []Step           `json:"steps,omitempty"`

	// Allow has the ids of findings that are intended.
	Allow []string `json:"allow,omitempty"`

	// Sources maps the SourceKey of a script or boothook to the name that its
	// author knows it by. Content is the one thing that every consumer keeps.
	Sources map[string]string `json:"sources,omitempty"`
}

// Signal says who waits for the verdict, and for how long.
type Signal struct {
	Stack    Value `json:"stack,omitzero"`
	Resource Value `json:"resource,omitzero"`
	// Discover takes whichever of Stack and Resource is missing from the tags.
	Discover      bool  `json:"discover,omitempty"`
	Handle        Value `json:"handle,omitzero"`
	LifecycleHook Value `json:"lifecycle_hook,omitzero"`
	// MarkUnhealthy has Auto Scaling replace an instance that has failed.
	MarkUnhealthy bool     `json:"mark_unhealthy,omitempty"`
	Timeout       Duration `json:"timeout,omitzero"`
}

// HasTarget reports whether anything waits for the verdict.
func (s Signal) HasTarget() bool {
	return s != Signal{Timeout: s.Timeout}
}

// Step is one unit of work that the agent runs after the parts.
type Step struct {
	Name string `json:"name"`
	// Run is inline shell.
	Run string `json:"run,omitempty"`
	// Script is a whole executable text, which a spec gives as `file`.
	Script string `json:"script,omitempty" spec:"-"`
}
