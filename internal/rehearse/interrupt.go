package rehearse

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/liftoff/liftoff/internal/base/wait"
	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/instance/journal"
	"github.com/liftoff/liftoff/internal/rehearse/container"
)

// headStart is how long a step runs before it is interrupted.
const headStart = 500 * time.Millisecond

func (r *Rehearsal) stepToInterrupt() string {
	return cmp.Or(r.config.RebootDuring, r.config.CutPowerDuring)
}

// holdStep takes the lock by which a step's attempts keep apart, so that even the
// quickest step is seen running.
func (r *Rehearsal) holdStep(ctx context.Context, disk host.Host) (err error) {
	if r.stepToInterrupt() == "" {
		return nil
	}
	program := journal.Program(r.instance.ID(), r.stepToInterrupt())
	if err = disk.WriteFile(program, nil, 0o600); err == nil {
		r.hold, err = container.LockFile(ctx, disk.Path(program))
	}
	return err
}

// interrupt lets the step go with the agent frozen, so that its end is never
// recorded, and then takes the machine down.
func (r *Rehearsal) interrupt(ctx context.Context) error {
	const agent = "$(systemctl show --property MainPID liftoff | cut -d= -f2)"
	// The pause lets the agent hand the step to its supervisor.
	if err := r.inGuest(ctx, "sleep 0.1; kill -STOP "+agent); err != nil {
		return err
	}
	r.hold.Close()
	r.hold = nil
	if !wait.Sleep(ctx, headStart) {
		return ctx.Err()
	}
	if r.config.RebootDuring != "" {
		// The shutdown would wake the agent. It may end this command too.
		_, err := r.Guest.Exec(ctx, "sh", "-c", "kill -KILL "+agent+"; systemctl start --no-block --job-mode=replace-irreversibly reboot.target")
		return err
	}
	if err := r.Guest.PowerCut(ctx); err != nil {
		return err
	}
	return r.Guest.Start(ctx)
}

func (r *Rehearsal) inGuest(ctx context.Context, script string) error {
	result, err := r.Guest.Exec(ctx, "sh", "-ec", script)
	if err == nil && result.ExitCode != 0 {
		err = fmt.Errorf("in the guest: %s", result.Stderr)
	}
	return err
}
