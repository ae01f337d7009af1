package delivery

import (
	"fmt"

	"github.com/liftoff/liftoff/signal"
)

// The kinds of target, as a report names them.
const (
	toStack  = "stack"
	toHandle = "handle"
	toHook   = "lifecycle-hook"
	// toServiceHook is the same hook, when the instance leaves a warm pool.
	toServiceHook = "lifecycle-hook-in-service"
	toHealth      = "instance-health"
)

func (c *Courier) target(kind string) (signal.Target, error) {
	switch kind {
	case toStack:
		return c.stack(), nil
	case toHook, toServiceHook:
		return c.hook(), nil
	case toHealth:
		return signal.InstanceHealth{}, nil
	}
	handle, err := signal.ParseHandle(c.Signal.Handle.Text)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", signal.ErrRefused, err)
	}
	return handle, nil
}

func (c *Courier) stack() signal.Stack {
	return signal.Stack{Name: c.Signal.Stack.Text, Resource: c.Signal.Resource.Text, OwnStackOnly: c.OwnStackOnly}
}

func (c *Courier) hook() signal.LifecycleHook {
	return signal.LifecycleHook{Name: c.Signal.LifecycleHook.Text}
}
