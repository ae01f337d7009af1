//go:build linux

package cfninit

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/format/initmeta"
	"github.com/liftoff/liftoff/internal/instance/host"
)

// serviceControl is one service, as its manager's tools control it.
type serviceControl interface {
	setEnabled(ctx context.Context, enabled bool) error
	isRunning(ctx context.Context) bool
	// do takes start or stop.
	do(ctx context.Context, verb string) error
	restart(ctx context.Context) error
}

// ensureService applies enabled, and then restarts the service if one of its triggers has
// fired, or else applies ensureRunning. fired knows what this config has changed.
func ensureService(ctx context.Context, tools host.Toolbox, service initmeta.Service, fired func(initmeta.Trigger) bool) error {
	if service.Name == "" || strings.HasPrefix(service.Name, "-") {
		return fmt.Errorf("%q is not the name of a service", service.Name)
	}
	var control serviceControl = systemdService{tools, service.Name}
	if service.Manager == initmeta.SysVInit {
		control = sysvService{tools, service.Name}
	}
	failed := func(verb string, err error) error {
		if err == nil {
			return nil
		}
		return fmt.Errorf("could not %s the service %s: %w", verb, service.Name, err)
	}
	tools.Waiting("the service " + service.Name)
	if service.Enabled != nil {
		if err := control.setEnabled(ctx, *service.Enabled); err != nil {
			return failed(either(*service.Enabled, "enable", "disable"), err)
		}
	}
	switch wanted := service.EnsureRunning; {
	case slices.ContainsFunc(service.Triggers, fired):
		return failed("restart", control.restart(ctx))
	case wanted != nil && *wanted != control.isRunning(ctx):
		verb := either(*wanted, "start", "stop")
		return failed(verb, control.do(ctx, verb))
	}
	return ctx.Err()
}

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

type systemdService struct {
	tools host.Toolbox
	name  string
}

func (s systemdService) do(ctx context.Context, verb string) error {
	return s.tools.Do(ctx, "systemctl", verb, s.name)
}

func (s systemdService) setEnabled(ctx context.Context, enabled bool) error {
	return s.do(ctx, either(enabled, "enable", "disable"))
}

func (s systemdService) isRunning(ctx context.Context) bool { return s.do(ctx, "is-active") == nil }

func (s systemdService) restart(ctx context.Context) error {
	if err := s.tools.Do(ctx, "systemctl", "daemon-reload"); err != nil {
		return err
	}
	return s.do(ctx, "reload-or-restart")
}

// sysvService turns to systemd for a service that has no init script, where the older
// tools cannot: templates list units under sysvinit, as they did the scripts before them.
type sysvService struct {
	tools host.Toolbox
	name  string
}

func (s sysvService) script() string { return "/etc/init.d/" + s.name }

// hasScript is false for a link that leads nowhere, which templates often make for cfn-hup.
func (s sysvService) hasScript() bool {
	_, err := os.Stat(s.tools.Host.Path(s.script()))
	return err == nil
}

func (s sysvService) isUnit() bool {
	return !s.hasScript() && s.tools.Host.Exists("/run/systemd/system")
}

func (s sysvService) setEnabled(ctx context.Context, enabled bool) error {
	switch {
	case s.tools.Host.Has("chkconfig"):
		return s.tools.Do(ctx, "chkconfig", s.name, either(enabled, "on", "off"))
	case s.tools.Host.Has("update-rc.d") && !s.isUnit():
		// It can switch only the links that are there.
		if err := s.tools.Do(ctx, "update-rc.d", s.name, "defaults"); err != nil {
			return err
		}
		return s.tools.Do(ctx, "update-rc.d", s.name, either(enabled, "enable", "disable"))
	case s.isUnit():
		err := systemdService(s).setEnabled(ctx, enabled)
		// An image with neither tool is one on which AWS's cfn-init skips this, and succeeds.
		if err == nil || s.tools.Host.Has("update-rc.d") && enabled {
			return err
		}
		s.tools.Note(fmt.Sprintf("the service %s was not %s: %v", s.name, either(enabled, "enabled", "disabled"), err))
	default:
		s.tools.Note(fmt.Sprintf("the service %s was not %s, because the image has neither chkconfig nor update-rc.d", s.name, either(enabled, "enabled", "disabled")))
	}
	return nil
}

func (s sysvService) do(ctx context.Context, verb string) error {
	switch {
	case s.tools.Host.Has("service"):
		return s.tools.Do(ctx, "service", s.name, verb)
	case s.isUnit():
		return systemdService(s).do(ctx, verb)
	case s.hasScript():
		return s.tools.Do(ctx, s.script(), verb)
	}
	return errors.New("there is no " + s.script())
}

func (s sysvService) isRunning(ctx context.Context) bool { return s.do(ctx, "status") == nil }

func (s sysvService) restart(ctx context.Context) error { return s.do(ctx, "restart") }
