package guesttest

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
)

const (
	// patience is far longer than a boot, even on a busy machine.
	patience  = 2 * time.Minute
	tailLines = 40
)

// Context returns a context for a test's waits, so that a hang fails that test,
// with the guest's logs, and not the whole run.
func Context(tb testing.TB) context.Context {
	tb.Helper()
	ctx, cancel := context.WithTimeout(tb.Context(), patience)
	tb.Cleanup(cancel)
	return ctx
}

// Boot starts a guest that is removed when the test ends. If the test failed, the
// ends of the guest's logs are shown first. Without config.Instance, the guest is
// an instance with no user data, in an account of its own.
func Boot(tb testing.TB, config container.Config) *container.Guest {
	tb.Helper()
	Require(tb)
	if config.Instance == nil {
		config.Instance = fakeaws.New(fakeaws.Config{}).Launch(fakeaws.InstanceConfig{})
	}
	guest, err := container.Boot(Context(tb), config)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if tb.Failed() {
			logEvidence(tb, guest)
		}
		if err := guest.Close(); err != nil {
			tb.Errorf("removing the guest: %v", err)
		}
	})
	return guest
}

// Shell runs a script in the guest and returns its output, trimmed. The test ends
// if the script fails.
func Shell(tb testing.TB, guest *container.Guest, script string) string {
	tb.Helper()
	result, err := guest.Exec(Context(tb), "sh", "-ec", script)
	if err != nil || result.ExitCode != 0 {
		tb.Fatalf("%s: exit status %d, error %v\n%s%s", script, result.ExitCode, err, result.Stdout, result.Stderr)
	}
	return strings.TrimSpace(result.Stdout)
}

// CloudInitWarnings waits for cloud-init to end, and returns the lines of its log
// that are warnings or worse.
func CloudInitWarnings(tb testing.TB, guest *container.Guest) []string {
	tb.Helper()
	if err := guest.WaitCloudInit(Context(tb)); err != nil {
		tb.Fatal(err)
	}
	log, err := guest.ReadFile("/var/log/cloud-init.log")
	if err != nil {
		tb.Fatal(err)
	}
	var warnings []string
	for line := range strings.Lines(string(log)) {
		if strings.Contains(line, "[WARNING]") || strings.Contains(line, "[ERROR]") || strings.Contains(line, "[CRITICAL]") {
			warnings = append(warnings, strings.TrimSpace(line))
		}
	}
	return warnings
}

func logEvidence(tb testing.TB, guest *container.Guest) {
	tb.Helper()
	show := func(name, text string, err error) {
		if err != nil {
			text = err.Error()
		}
		lines := strings.Split(strings.TrimSpace(text), "\n")
		tb.Logf("---- end of %s ----\n%s", name, strings.Join(lines[max(0, len(lines)-tailLines):], "\n"))
	}
	show("the console", guest.Console(), nil)

	ctx, cancel := context.WithTimeout(context.WithoutCancel(tb.Context()), 10*time.Second)
	defer cancel()
	journal, err := guest.Journal(ctx)
	show("the journal", journal, err)

	for _, name := range []string{"/var/log/cloud-init.log", "/var/log/cloud-init-output.log"} {
		log, err := guest.ReadFile(name)
		show(name, string(log), err)
	}
}
