package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/liftoff/liftoff/internal/base/printable"
	"github.com/liftoff/liftoff/signal"
)

// deliveryFlags are cfn-signal's and liftoff's own.
type deliveryFlags struct {
	signalFlags
	handles       []string
	hook          signal.LifecycleHook
	markUnhealthy bool
	timeout       time.Duration
}

func (f *deliveryFlags) register(flags *pflag.FlagSet, timeoutFlag string) {
	f.signalFlags.register(flags)
	flags.BoolP("help", "h", false, "show this help")
	allowPrefixes(flags)
	flags.StringArrayVar(&f.handles, "handle", nil, "signal the wait condition handle at `URL`")
	flags.StringVar(&f.hook.Name, "lifecycle-hook", "", "complete the launch hook called `NAME`")
	flags.StringVar(&f.hook.Group, "auto-scaling-group", "", "the `NAME` of the hook's group (default: the instance's)")
	flags.BoolVar(&f.markUnhealthy, "mark-unhealthy", false, "on FAILURE, have Auto Scaling replace the instance")
	flags.DurationVar(&f.timeout, timeoutFlag, 5*time.Minute, "stop trying to deliver the signal after this `TIME`")
}

// courier delivers one signal as the flags ask.
type courier struct {
	*deliveryFlags
	cmd     *cobra.Command
	sender  *signal.Sender
	targets []signal.Target
}

// courier finds every mistake in the flags, and touches no network.
func (f *deliveryFlags) courier(cmd *cobra.Command) (*courier, error) {
	c := &courier{deliveryFlags: f, cmd: cmd}
	for _, text := range f.handles {
		handle, err := signal.ParseHandle(text)
		if err != nil {
			return nil, usageErrorf("%w", err)
		}
		c.targets = append(c.targets, handle)
	}
	switch {
	case f.timeout <= 0:
		return nil, usageErrorf("the timeout must be a length of time such as 5m")
	case f.hook.Name != "":
		c.targets = append(c.targets, f.hook)
	case f.hook.Group != "" || cmd.Flags().Changed("lifecycle-hook"):
		return nil, usageErrorf("name the hook with --lifecycle-hook")
	}
	if len(c.targets) == 0 || cmd.Flags().Changed("stack") || cmd.Flags().Changed("resource") {
		c.targets = append(c.targets, f.stack)
	}
	if f.markUnhealthy {
		c.targets = append(c.targets, signal.InstanceHealth{})
	}

	options, err := f.options(newLogger(cmd.ErrOrStderr(), slog.LevelInfo), 0)
	c.sender = signal.New(options)
	return c, err
}

// send explains each target that it did not reach, and fails if one still waits.
func (c *courier) send(ctx context.Context, message signal.Signal) error {
	tellAgent(message.Status)
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	sent := c.sender.Send(ctx, message, c.targets...)
	tellAgentIfHeard(sent)
	failures, several := sent.(interface{ Unwrap() []error })
	if !several {
		return sent
	}
	var result error
	for _, err := range failures.Unwrap() {
		failure, _ := errors.AsType[*signal.Error](err)
		text := fmt.Sprintf("%s no longer waits for a signal, which is routine on a scale-out: %s", failure.Target, failure.Message)
		if !errors.Is(err, signal.ErrNotWaiting) {
			text, result = fmt.Sprintf("%s was not delivered: %v%s", message.Status, err, flagsToPass(failure)), exitWith(exitFailed)
			if len(c.targets) == 1 && flagsToPass(failure) != "" {
				tellAgentUnsent(c.cmd.CommandPath(), errors.New(text))
			}
		}
		c.cmd.PrintErrln("liftoff:", printable.Line(text))
	}
	return result
}

// flagsToPass is advice for a stack that could not be found from the tags.
func flagsToPass(failure *signal.Error) string {
	stack, isStack := failure.Target.(signal.Stack)
	var missing []string
	if isStack && stack.Name == "" {
		missing = append(missing, "--stack with the stack's name")
	}
	if isStack && stack.Resource == "" {
		missing = append(missing, "--resource with the logical id of the resource that waits")
	}
	if len(missing) == 0 {
		return ""
	}
	return "; pass " + strings.Join(missing, " and ")
}
