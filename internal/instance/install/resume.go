package install

import (
	"context"
	_ "embed"
	"errors"
	"os"
	"strings"
	"time"

	"github.com/liftoff/liftoff/internal/base/wait"
	"github.com/liftoff/liftoff/internal/instance/host"
)

// The agent resumes under a unit of its own, since the usual one may be masked.
const (
	resumeUnit = "liftoff-resume.service"
	resumeFile = "/etc/systemd/system/" + resumeUnit

	// PauseVariable tells the agent that it runs under the resume unit.
	PauseVariable = "LIFTOFF_PAUSE"

	// MaxPause is how long an agent that owes a signal stays stopped.
	MaxPause = 10 * time.Second
)

//go:embed liftoff-resume.service
var resumeText string

// ResumeAfter has an agent that is being stopped run again after a pause, or in the
// next boot if that comes first.
func ResumeAfter(ctx context.Context, h host.Host, pause time.Duration) error {
	if err := writeResumeUnit(h, pause); err != nil {
		return err
	}
	return h.Systemd.QueueRestart(ctx, resumeUnit)
}

// ResumeInNextBoot does nothing unless the agent's unit has been disabled, masked or removed.
func ResumeInNextBoot(h host.Host) error {
	masked, _ := os.Readlink(h.Path("/etc/systemd/system/" + Unit))
	if h.IsEnabled(unitFile) && masked != os.DevNull {
		return nil
	}
	return writeResumeUnit(h, 0)
}

func writeResumeUnit(h host.Host, pause time.Duration) error {
	text := strings.Replace(resumeText, "DURATION", pause.Truncate(time.Second).String(), 1)
	return errors.Join(h.WriteFile(resumeFile, []byte(text), 0o644), h.Enable(resumeFile))
}

// PausedFor is how long ago the agent was stopped, if it is to resume.
func PausedFor(h host.Host) time.Duration {
	written, err := os.Stat(h.Path(resumeFile))
	if err != nil {
		return 0
	}
	return min(max(time.Since(written.ModTime()), 0), MaxPause)
}

// SitOutPause returns when the pause is over or ctx has ended, and reports whether
// the agent is still wanted. Under any other unit it returns true at once.
func SitOutPause(ctx context.Context, h host.Host) (wanted bool) {
	pause, err := time.ParseDuration(os.Getenv(PauseVariable))
	if err != nil {
		return true
	}
	wait.Sleep(ctx, pause-PausedFor(h))
	return h.Exists(resumeFile)
}

// CancelResumption undoes [ResumeAfter] and [ResumeInNextBoot].
func CancelResumption(h host.Host) error {
	return errors.Join(h.Disable(resumeFile), h.Remove(resumeFile))
}
