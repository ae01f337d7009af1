package host

import (
	"context"
	"fmt"
	"os"
	"path"
	"strings"

	"github.com/coreos/go-systemd/v22/dbus"
)

// Service is a service of systemd's.
type Service struct {
	Name string
	// Type is such as simple or forking.
	Type string
	// MainPID is zero while a forking service starts.
	MainPID int
}

// OwnService returns the service in which this process runs, or the zero Service.
func (h Host) OwnService(ctx context.Context) (Service, error) {
	bus, name := h.ownService()
	if name == "" {
		return Service{}, nil
	}
	return query(ctx, bus, func(ctx context.Context, conn *dbus.Conn) (Service, error) {
		properties, err := conn.GetUnitTypePropertiesContext(ctx, name, "Service")
		kind, _ := properties["Type"].(string)
		pid, _ := properties["MainPID"].(uint32)
		return Service{name, kind, int(pid)}, err
	})
}

// LeaveService moves this process from its service, if it is in one, to a scope of its
// own, so that stopping the service ends neither it nor what it starts from now on.
func (h Host) LeaveService(ctx context.Context, prefix, description string) error {
	bus, _ := h.ownService()
	if bus == nil {
		return nil
	}
	_, err := query(ctx, bus, func(ctx context.Context, conn *dbus.Conn) (int, error) {
		// An attempt whose answer was lost may have done it.
		if _, service := h.ownService(); service == "" {
			return 0, nil
		}
		scope, ended := fmt.Sprintf("%s-%d.scope", prefix, os.Getpid()), make(chan string, 1)
		properties := []dbus.Property{dbus.PropDescription(description), dbus.PropPids(uint32(os.Getpid()))} //nolint:gosec // A pid is positive.
		if _, err := conn.StartTransientUnitContext(ctx, scope, "fail", properties, ended); err != nil {
			return 0, err
		}
		select {
		case result := <-ended:
			if result != "done" {
				return 0, fmt.Errorf("%s did not start (%s)", scope, result)
			}
			return 0, nil
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	})
	return err
}

func (h Host) ownService() (*systemBus, string) {
	bus, live := h.Systemd.(*systemBus)
	if !live || !h.Exists("/run/systemd/system") {
		return nil, ""
	}
	groups, _ := os.ReadFile("/proc/self/cgroup")
	for line := range strings.Lines(string(groups)) {
		if line = strings.TrimSpace(line); (strings.HasPrefix(line, "0::") || strings.Contains(line, ":name=systemd:")) && strings.HasSuffix(line, ".service") {
			return bus, path.Base(line)
		}
	}
	return nil, ""
}
