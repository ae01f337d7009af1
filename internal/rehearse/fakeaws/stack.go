package fakeaws

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"
)

// Status is the state of a stack or a resource.
type Status string

// The states that the stand-in reaches by itself.
const (
	CreateInProgress         Status = "CREATE_IN_PROGRESS"
	CreateComplete           Status = "CREATE_COMPLETE"
	CreateFailed             Status = "CREATE_FAILED"
	RollbackInProgress       Status = "ROLLBACK_IN_PROGRESS"
	RollbackComplete         Status = "ROLLBACK_COMPLETE"
	UpdateInProgress         Status = "UPDATE_IN_PROGRESS"
	UpdateComplete           Status = "UPDATE_COMPLETE"
	UpdateFailed             Status = "UPDATE_FAILED"
	UpdateRollbackInProgress Status = "UPDATE_ROLLBACK_IN_PROGRESS"
	UpdateRollbackComplete   Status = "UPDATE_ROLLBACK_COMPLETE"
	UpdateRollbackFailed     Status = "UPDATE_ROLLBACK_FAILED"
)

// The statuses of a signal.
const (
	Success = "SUCCESS"
	Failure = "FAILURE"
)

// StackConfig describes a stack.
type StackConfig struct {
	Name      string
	Resources []Resource
	// Status is CreateInProgress by default. That and UpdateInProgress wait for
	// signals, as do the groups of UpdateRollbackInProgress. In any other state the
	// stack stays as it is and refuses them.
	Status Status
	// AnyName has the stack answer its instances whatever they call it. AnyResource
	// has its one resource take the id in the first signal.
	AnyName, AnyResource bool
}

// Event is a stack event.
type Event struct {
	Time      time.Time
	LogicalID string // the stack's name for an event of the stack itself
	Status    Status
	Reason    string
}

// Signal is an authorised, well-formed signal that reached a stack.
type Signal struct {
	Time     time.Time // of arrival
	Resource string
	UniqueID string
	Status   string // Success or Failure
	Auth     string // AuthCFNV1 or AuthSigV4
	Refusal  string // the error message; empty if the signal was accepted
}

// Stack is a CloudFormation stack.
type Stack struct {
	cloud                *Cloud
	name, id             string
	anyName, anyResource bool
	phase                phase
	resources            []*resource
	details              map[string]*detail // by logical id
	status               Status
	events               []Event
	signals              []Signal
	changed              chan struct{} // closed and replaced on every change
}

// A phase names the states of a create, an update or an update's rollback.
type phase struct {
	verb                      string
	busy, done                Status // of the stack
	waiting, complete, failed Status // of a resource
}

func phaseOf(status Status) phase {
	switch status {
	case UpdateInProgress:
		return phase{"update", status, UpdateComplete, UpdateInProgress, UpdateComplete, UpdateFailed}
	case UpdateRollbackInProgress:
		return phase{"update", status, UpdateRollbackComplete, UpdateInProgress, UpdateComplete, UpdateFailed}
	default:
		return phase{"create", CreateInProgress, CreateComplete, CreateInProgress, CreateComplete, CreateFailed}
	}
}

// CreateStack adds a stack. Its resources' timeouts start now.
func (c *Cloud) CreateStack(config StackConfig) *Stack {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := &Stack{
		cloud:   c,
		name:    config.Name,
		id:      c.arn("cloudformation", c.region, "stack/"+config.Name+"/"+newUUID()),
		anyName: config.AnyName, anyResource: config.AnyResource,
		phase:   phaseOf(config.Status),
		details: map[string]*detail{},
		changed: make(chan struct{}),
	}
	c.stacks[s.name], c.stacks[s.id] = s, s
	s.setStatus(cmp.Or(config.Status, CreateInProgress), "User Initiated")
	for _, config := range config.Resources {
		s.addResource(config)
	}
	s.completeIfDone()
	return s
}

// adoptNames makes a signal's names the stack's own, where its config allows that.
func (s *Stack) adoptNames(name, logicalID string) {
	if s.anyName && name != "" {
		s.cloud.stacks[name] = s
	}
	if !s.anyResource || logicalID == "" {
		return
	}
	for i, event := range s.events {
		if event.LogicalID == s.resources[0].LogicalID {
			s.events[i].LogicalID = logicalID
		}
	}
	s.resources[0].LogicalID, s.anyResource = logicalID, false
}

// Name returns the stack's name.
func (s *Stack) Name() string { return s.name }

// ID returns the stack's ARN, the value of AWS::StackId.
func (s *Stack) ID() string { return s.id }

// Status returns the stack's present state.
func (s *Stack) Status() Status {
	s.cloud.mu.Lock()
	defer s.cloud.mu.Unlock()
	return s.status
}

// Events returns the stack's events, oldest first.
func (s *Stack) Events() []Event {
	s.cloud.mu.Lock()
	defer s.cloud.mu.Unlock()
	return slices.Clone(s.events)
}

// Signals returns the signals that reached the stack, refused ones too, oldest first.
func (s *Stack) Signals() []Signal {
	s.cloud.mu.Lock()
	defer s.cloud.mu.Unlock()
	return slices.Clone(s.signals)
}

// Wait blocks until the stack no longer waits for signals, and returns its state.
func (s *Stack) Wait(ctx context.Context) (Status, error) {
	err := s.waitUntil(ctx, func() bool { return !s.waiting() })
	return s.Status(), err
}

// WaitSignals blocks until n signals have reached the stack, and returns Signals.
func (s *Stack) WaitSignals(ctx context.Context, n int) ([]Signal, error) {
	err := s.waitUntil(ctx, func() bool { return len(s.signals) >= n })
	return s.Signals(), err
}

func (s *Stack) waitUntil(ctx context.Context, condition func() bool) error {
	for {
		s.cloud.mu.Lock()
		holds, changed := condition(), s.changed
		s.cloud.mu.Unlock()
		if holds {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return fmt.Errorf("waiting on stack %s: %w", s.name, context.Cause(ctx))
		}
	}
}

func (s *Stack) waiting() bool { return s.status == s.phase.busy }

func (s *Stack) receive(signal Signal) *apiError {
	refused := s.count(signal)
	if refused != nil {
		signal.Refusal = refused.message
	}
	s.signals = append(s.signals, signal)
	s.notify()
	return refused
}

func (s *Stack) completeIfDone() {
	unfinished := func(r *resource) bool { return r.status != s.phase.complete }
	if s.waiting() && !slices.ContainsFunc(s.resources, unfinished) {
		s.setStatus(s.phase.done, "")
	}
}

func (s *Stack) rollBack(failed *resource, reason string) {
	s.setResourceStatus(failed, s.phase.failed, reason)
	for _, r := range s.resources {
		if r.status == s.phase.waiting {
			s.setResourceStatus(r, s.phase.failed, "Resource "+s.phase.verb+" cancelled")
		}
	}
	summary := fmt.Sprintf("The following resource(s) failed to %s: [%s].", s.phase.verb, failed.LogicalID)
	switch s.status {
	case UpdateInProgress:
		s.rollBackUpdate(summary)
	case UpdateRollbackInProgress:
		s.setStatus(UpdateRollbackFailed, summary)
	default:
		s.setStatus(RollbackInProgress, summary)
		s.setStatus(RollbackComplete, "")
	}
}

// rollBackUpdate replaces the instances of each group that the update had reached.
func (s *Stack) rollBackUpdate(reason string) {
	s.phase = phaseOf(UpdateRollbackInProgress)
	s.setStatus(s.phase.busy, reason)
	for _, r := range s.resources {
		if reached := r.timeout != nil; reached && r.Group {
			s.start(r)
		} else {
			r.status = s.phase.complete
		}
	}
	s.completeIfDone()
}

func (s *Stack) setStatus(status Status, reason string) {
	s.status = status
	s.record(s.name, status, reason)
}

func (s *Stack) record(logicalID string, status Status, reason string) {
	s.events = append(s.events, Event{Time: time.Now(), LogicalID: logicalID, Status: status, Reason: reason})
	s.notify()
}

func (s *Stack) notify() {
	close(s.changed)
	s.changed = make(chan struct{})
}
