//go:build linux

package standalone

import (
	"context"
	"fmt"
	"regexp"
	"runtime/debug"
	"strings"
	"time"

	"github.com/liftoff/liftoff/internal/base/printable"
)

func (m *Machine) sayFinalMessage() action {
	if m.Settings.FinalMessage == "" {
		return nil
	}
	return func(context.Context) error {
		clocks, err := m.Host.ReadFile("/proc/uptime")
		if err != nil {
			return err
		}
		uptime, _, _ := strings.Cut(string(clocks), " ")
		version := "(unknown)"
		if build, ok := debug.ReadBuildInfo(); ok {
			version = build.Main.Version
		}
		message := printable.Text(fillMessage(m.Settings.FinalMessage, map[string]string{
			"uptime": uptime, "timestamp": time.Now().UTC().Format(time.RFC1123Z), "version": version, "datasource": "DataSourceEc2",
		}))
		fmt.Fprintln(m.Console, message)
		fmt.Fprintln(m.Log, message)
		return nil
	}
}

// fillMessage replaces $name and ${name}, in either case. Any other $ is only text.
func fillMessage(message string, variables map[string]string) string {
	return regexp.MustCompile(`\$(\w+|\{\w+\})`).ReplaceAllStringFunc(message, func(written string) string {
		if value, known := variables[strings.ToLower(strings.Trim(written, "${}"))]; known {
			return value
		}
		return written
	})
}
