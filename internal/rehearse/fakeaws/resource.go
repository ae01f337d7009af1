package fakeaws

import (
	"cmp"
	"fmt"
	"time"
)

// Resource is a resource with a CreationPolicy.
type Resource struct {
	LogicalID string
	Count     int           // signals to wait for; default 1
	Timeout   time.Duration // default 5 minutes

	// WaitCondition makes it count any unique id, as does having a handle. Any other
	// resource accepts a signal that is not under an instance's id, and ignores it.
	WaitCondition bool
	// Group makes it an Auto Scaling group, which words its failures differently, and
	// waits for signals again when an update is rolled back.
	Group bool
	// MinSuccessfulInstancesPercent is 100 when nil. Setting it implies Group.
	MinSuccessfulInstancesPercent *int

	// NotStarted holds the resource back, as DependsOn does, until Stack.StartResource.
	// Until then a signal is told that the resource does not exist.
	NotStarted bool
	// Status, if set, is the state that the resource is already in. With
	// CreateComplete in an updating stack, it is one that the update has not reached.
	Status Status
}

type resource struct {
	Resource

	status   Status            // empty until started
	received map[string]string // signal status by unique id
	timeout  *time.Timer
}

func (s *Stack) addResource(config Resource) {
	config.Count = cmp.Or(config.Count, 1)
	config.Timeout = cmp.Or(config.Timeout, 5*time.Minute)
	config.Group = config.Group || config.MinSuccessfulInstancesPercent != nil
	r := &resource{Resource: config}
	s.resources = append(s.resources, r)
	switch {
	case config.Status != "" && config.Status != s.phase.waiting:
		r.status = config.Status
	case s.status == UpdateRollbackInProgress && !config.Group:
		r.status = s.phase.complete
	case !config.NotStarted && s.waiting():
		s.start(r)
	}
}

// StartResource makes a resource that was held back begin to wait for signals.
func (s *Stack) StartResource(logicalID string) error {
	s.cloud.mu.Lock()
	defer s.cloud.mu.Unlock()
	r := s.find(logicalID)
	if r == nil || r.timeout != nil || !s.waiting() {
		return fmt.Errorf("stack %s has no resource %s left to start", s.name, logicalID)
	}
	s.start(r)
	return nil
}

func (s *Stack) find(logicalID string) *resource {
	for _, r := range s.resources {
		if r.LogicalID == logicalID {
			return r
		}
	}
	return nil
}

func (s *Stack) start(r *resource) {
	s.setResourceStatus(r, s.phase.waiting, "")
	r.received = map[string]string{}
	r.timeout = time.AfterFunc(r.Timeout, func() {
		s.cloud.mu.Lock()
		defer s.cloud.mu.Unlock()
		if r.status == s.phase.waiting {
			s.expire(r)
		}
	})
}

func (s *Stack) setResourceStatus(r *resource, status Status, reason string) {
	if r.timeout != nil {
		r.timeout.Stop()
	}
	r.status = status
	s.record(r.LogicalID, status, reason)
}

// count applies a signal, or says why it is refused.
func (s *Stack) count(signal Signal) *apiError {
	r := s.find(signal.Resource)
	switch {
	case !s.waiting():
		return invalid("Stack %s is in %s state and cannot be signaled", s.id, s.status)
	case r == nil || r.status == "":
		return invalid("Resource %s does not exist for stack %s", signal.Resource, s.name)
	case r.status != s.phase.waiting:
		return invalid("Resource %s is in %s state and can not be signaled.", r.LogicalID, r.status)
	case !r.WaitCondition && s.cloud.instances[signal.UniqueID] == nil:
		return nil
	case r.received[signal.UniqueID] != "" && signal.Status != Failure:
		return invalid("Signal with ID %s for resource %s already exists.  Signals may only be updated with a FAILURE status.",
			signal.UniqueID, r.LogicalID)
	}
	r.received[signal.UniqueID] = signal.Status
	event := fmt.Sprintf("Received %s signal with UniqueId %s", signal.Status, signal.UniqueID)
	s.record(r.LogicalID, r.status, event)

	successes, failures := r.tally()
	switch outOfReach := r.Count-failures < r.needed(); {
	case outOfReach && r.Group:
		s.rollBack(r, r.unsatisfied(failures, Failure))
	case outOfReach:
		s.rollBack(r, event)
	case successes+failures >= r.Count:
		s.complete(r)
	}
	return nil
}

// expire counts silence as failure.
func (s *Stack) expire(r *resource) {
	switch successes, _ := r.tally(); {
	case successes >= r.needed():
		s.complete(r)
	case r.Group:
		s.rollBack(r, r.unsatisfied(successes, Success))
	default:
		s.rollBack(r, fmt.Sprintf("Failed to receive %d resource signal(s) within the specified duration", r.Count-successes))
	}
}

func (s *Stack) complete(r *resource) {
	s.setResourceStatus(r, s.phase.complete, "")
	s.completeIfDone()
}

func (r *resource) tally() (successes, failures int) {
	for _, status := range r.received {
		if status == Success {
			successes++
		}
	}
	return successes, len(r.received) - successes
}

func (r *resource) percent() int {
	if r.MinSuccessfulInstancesPercent == nil {
		return 100
	}
	return *r.MinSuccessfulInstancesPercent
}

// needed rounds up: 50% of 5 is 3.
func (r *resource) needed() int { return (r.Count*r.percent() + 99) / 100 }

func (r *resource) unsatisfied(n int, status string) string {
	return fmt.Sprintf("Received %d %s signal(s) out of %d. Unable to satisfy %d%% MinSuccessfulInstancesPercent requirement",
		n, status, r.Count, r.percent())
}
