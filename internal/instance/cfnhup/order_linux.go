package cfnhup

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// order asks a poller for one poll. It goes through a pipe, whose closing tells the
// poller to start no further hook.
type order struct {
	config

	// SpareFailedSince, if set, leaves out a hook that has failed since then. A hook that
	// restarts cfn-hup and then fails would otherwise run again at once, without end.
	SpareFailedSince time.Time
	// Awaited is whether whoever started cfn-hup waits for the poll.
	Awaited bool
}

// outcome is the poller's answer.
type outcome struct {
	// Troubles are the failures of single resources and hooks, and Failure is that of the whole poll.
	Troubles []string
	Failure  string
}

// orderPoll returns when the poll or ctx has ended.
func (p *program) orderPoll(ctx context.Context, o order) (troubles []string, err error) {
	cmd := p.again(polling)
	lifeline, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	defer lifeline.Close()
	answer, err := startWithAnswer(cmd)
	if err != nil {
		return nil, err
	}
	defer answer.Close()
	defer context.AfterFunc(ctx, func() { answer.Close() })()
	var ended outcome
	if json.NewEncoder(lifeline).Encode(o) != nil || json.NewDecoder(answer).Decode(&ended) != nil {
		return nil, errors.New("the poll was cut off, because its process was killed")
	}
	if ended.Failure != "" {
		err = errors.New(ended.Failure)
	}
	return ended.Troubles, err
}

// serveOrder is the poller.
func (p *program) serveOrder(ctx context.Context, lifeline io.Reader, answer io.Writer) error {
	var o order
	if err := json.NewDecoder(lifeline).Decode(&o); err != nil {
		return err
	}
	// The daemon may be gone by the time of the answer. Ignoring the signal would pass that on to hooks.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	wanted, abandon := context.WithCancel(ctx)
	go func() {
		defer abandon()
		_, _ = io.Copy(io.Discard, lifeline)
	}()
	p.config = o.config
	p.openLog()
	defer p.log.Close()

	current := &poll{program: p, spareFailedSince: o.SpareFailedSince, awaited: o.Awaited}
	var ended outcome
	if err := current.run(wanted); err != nil {
		ended.Failure = err.Error()
	}
	ended.Troubles = current.troubles
	_ = json.NewEncoder(answer).Encode(ended)
	return nil
}
