package bench

import (
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/liftoff/liftoff/internal/base/wait"
	"github.com/liftoff/liftoff/internal/instance/cfnhup"
	"github.com/liftoff/liftoff/internal/instance/cfnlog"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

// BenchmarkIdleCFNHup is the most that the daemon holds between polls, each of which
// runs a hook. The poller, which is a process of its own, has ended by then.
func BenchmarkIdleCFNHup(b *testing.B) {
	const goalMiB = 15
	cloud := fakeaws.New(fakeaws.Config{})
	stack := cloud.CreateStack(fakeaws.StackConfig{Name: "web"})
	stack.SetMetadata("Web", "")
	server := httptest.NewServer(cloud.Launch(fakeaws.InstanceConfig{Stack: stack}))
	defer server.Close()
	root := b.TempDir()
	must(b, os.WriteFile(filepath.Join(root, "cfn-hup.conf"), []byte("[main]\nstack=web\n"), 0o600))
	must(b, os.WriteFile(filepath.Join(root, "hooks.conf"), []byte("[a]\ntriggers=post.add,post.update\npath=Resources.Web.Metadata\naction=true\n"), 0o600))
	start := exec.CommandContext(b.Context(), guesttest.Binary(b), "cfn-hup", "--config", root, "--root", root)
	start.Env = fakeaws.Env(server.URL)
	must(b, start.Run())
	read := func(name ...string) string {
		data, err := os.ReadFile(filepath.Join(name...))
		must(b, err)
		return strings.TrimSpace(string(data))
	}
	await := func(text string, times int) {
		must(b, wait.Poll(guesttest.Context(b), wait.Steady(5*time.Millisecond), func() bool { return strings.Count(read(root, cfnlog.Hup), text) >= times }))
	}
	pid := read(root, cfnhup.PIDFile)
	daemon, err := os.FindProcess(int(number(b, pid)))
	must(b, err)
	defer func() {
		must(b, daemon.Signal(syscall.SIGTERM))
		await("Stopped", 1)
	}()

	await("Poll finished", 1)
	mebibytes := func(field string) float64 {
		_, rest, _ := strings.Cut(read("/proc", pid, "status"), field)
		return number(b, strings.Fields(rest)[0]) / 1024
	}
	var idle, own float64
	for changes := 1; b.Loop(); changes++ {
		stack.SetMetadata("Web", fmt.Sprintf(`{"version": %d, "text": %q}`, changes, strings.Repeat("x", 50_000)))
		must(b, daemon.Signal(cfnhup.PollSignal))
		await("Hook a succeeded", changes)
		await("Poll finished", changes+1)
		// The daemon tidies up just after the poll.
		time.Sleep(100 * time.Millisecond)
		idle, own = max(idle, mebibytes("VmRSS:")), max(own, mebibytes("RssAnon:"))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(idle, "idle-MiB")
	b.ReportMetric(own, "idle-private-MiB")
	b.ReportMetric(mebibytes("VmHWM:"), "peak-MiB")
	if idle >= goalMiB {
		b.Errorf("an idle cfn-hup holds %.1f MiB, and the goal is under %d", idle, goalMiB)
	}
}
