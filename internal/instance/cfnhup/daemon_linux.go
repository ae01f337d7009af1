package cfnhup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/liftoff/liftoff/internal/instance/cfnlog"
)

const (
	// PollSignal makes the daemon poll now, or once more after a poll that is under way.
	PollSignal = syscall.SIGUSR1

	jitter = 30 * time.Second
	// handOverWait is ample for a daemon that has just been told to stop.
	handOverWait = time.Second
	// restartWindow is how long before a daemon's start a hook may have asked for it.
	restartWindow = 30 * time.Second
)

// isWatched reports whether systemd takes this process for the service itself. AWS's
// cfn-hup detaches even then, which systemd sees as the service's end.
func (p *program) isWatched(ctx context.Context) bool {
	service, err := p.host.OwnService(ctx)
	if err != nil {
		p.log.Warn("Cannot ask systemd how it runs cfn-hup: " + err.Error())
	}
	if err != nil || service.Name == "" || service.Type == "forking" || service.Type == "oneshot" {
		return false
	}
	// The parent may be a wrapper script. In any other service it is somebody's script.
	return service.MainPID == os.Getpid() || service.MainPID == os.Getppid() && strings.Contains(service.Name, "cfn-hup")
}

// startAnswer is what a detached daemon tells the process that started it.
type startAnswer struct{ AlreadyRunning bool }

// detach returns when the daemon has written PIDFile, as Type=forking expects.
func (p *program) detach() error {
	// A script's lock or pipe would otherwise stay open for as long as the daemon runs.
	inherited, _ := os.ReadDir("/proc/self/fd")
	for _, entry := range inherited {
		if fd, _ := strconv.Atoi(entry.Name()); fd > syscall.Stderr {
			syscall.CloseOnExec(fd)
		}
	}
	cmd := p.again(detached, "--config="+p.ConfigDir, fmt.Sprintf("--verbose=%t", p.Verbose))
	pipe, err := startWithAnswer(cmd)
	if err != nil {
		return err
	}
	defer pipe.Close()
	var answer startAnswer
	if json.NewDecoder(pipe).Decode(&answer) != nil {
		return errors.New("the daemon did not start: run it as root, and see " + cfnlog.Hup)
	}
	if answer.AlreadyRunning {
		p.tell("a daemon is running already, and keeps the configuration that it has read")
	}
	return nil
}

func (p *program) serve(ctx context.Context) error {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGTERM, os.Interrupt)
	defer stop()
	asked := make(chan os.Signal, 1)
	signal.Notify(asked, PollSignal)
	// Init scripts look for this name.
	_ = os.WriteFile("/proc/self/comm", []byte("cfn-hup"), 0)

	held, err := p.becomeTheDaemon(ctx)
	if held == nil {
		return err
	}
	defer held.Close()
	defer os.Remove(held.Name())
	// A folder that the daemon stood in could not be unmounted.
	if err := os.Chdir("/"); err != nil {
		return err
	}
	p.log.Info(fmt.Sprintf("Watching stack %s every %s, as process %d", p.Main.Stack, p.Main.Interval, os.Getpid()))

	next := order{config: p.config, SpareFailedSince: time.Now().Add(-restartWindow)}
	for ctx.Err() == nil {
		// The poller may rotate the log. The next line opens it again.
		p.log.Close()
		if _, err := p.orderPoll(ctx, next); err != nil && ctx.Err() == nil {
			p.log.Error(err.Error())
		}
		next.SpareFailedSince = time.Time{}
		shrink()
		select {
		case <-ctx.Done():
		case <-asked:
		case <-time.After(pause(p.Main.Interval)):
		}
	}
	p.log.Info("Stopped")
	return nil
}

// pause keeps a fleet from polling in step.
func pause(interval time.Duration) time.Duration { return interval - jitter + rand.N(2*jitter) }

// becomeTheDaemon returns no file if another process is and stays the daemon. Only a
// service waits for that one to end: a script that starts a second has what it wanted.
func (p *program) becomeTheDaemon(ctx context.Context) (*os.File, error) {
	if p.Stage == detached {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, handOverWait)
		defer cancel()
	}
	held, err := lock(ctx, p.host.Path(PIDFile), func(holder int) error {
		p.log.Info(fmt.Sprintf("Process %d is the daemon already", holder))
		return nil
	})
	if err != nil && ctx.Err() == nil {
		return nil, err
	}
	if p.Stage == detached {
		return held, json.NewEncoder(os.Stdout).Encode(startAnswer{AlreadyRunning: held == nil})
	}
	return held, nil
}
