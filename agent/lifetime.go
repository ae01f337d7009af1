//go:build linux

package agent

import (
	"context"
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/liftoff/liftoff/internal/base/wait"
	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/instance/install"
	"github.com/liftoff/liftoff/internal/instance/journal"
)

// awaitOtherAgent returns when no other agent runs here, or ctx has ended. waiting
// is called meanwhile. An agent that can take no lock goes on without one.
func awaitOtherAgent(ctx context.Context, h host.Host, waiting func()) (unlock func(), alone bool) {
	const interval = 100 * time.Millisecond
	_ = os.MkdirAll(h.Path(journal.RunDir), 0o755)
	file, err := os.OpenFile(h.Path(journal.RunDir+"/agent.lock"), os.O_CREATE|os.O_RDONLY, 0o600)
	if err != nil {
		return func() {}, true
	}
	unlock = func() { file.Close() }
	for errors.Is(unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK) {
		if waiting(); !wait.Sleep(ctx, interval) {
			return unlock, false
		}
	}
	return unlock, true
}

// arrangeReturn is for an agent that is being stopped with a signal owed. User data
// may have stopped it, or disabled its unit, and nobody else would start it again.
func (a *agent) arrangeReturn(ctx context.Context) {
	if !a.host.IsLive() {
		return
	}
	var err error
	if a.shutdown(ctx) != host.StayingUp {
		err = install.ResumeInNextBoot(a.host)
	} else {
		pause := install.MaxPause
		if left, limited := a.timeLeft(); limited {
			pause = min(pause, max(left, 0))
		}
		err = install.ResumeAfter(context.WithoutCancel(ctx), a.host, pause)
	}
	if err != nil {
		a.log.Warn("the agent cannot arrange to resume; start it again with systemctl start liftoff", "cause", err)
	}
}
