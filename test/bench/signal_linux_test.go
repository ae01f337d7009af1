package bench

import (
	"net/http/httptest"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

func timed(b *testing.B, env []string, argv ...string) time.Duration {
	b.Helper()
	cmd := exec.CommandContext(b.Context(), argv[0], argv[1:]...)
	var stderr strings.Builder
	cmd.Env, cmd.Stderr = env, &stderr
	started := time.Now()
	if err := cmd.Run(); err != nil {
		b.Fatalf("%s: %v\n%s", argv[0], err, &stderr)
	}
	return time.Since(started)
}

func medianMilliseconds(times []time.Duration) float64 {
	slices.Sort(times)
	return times[len(times)/2].Seconds() * 1000
}

// peakMiB asks GNU time, since a child of this process inherits its peak.
func peakMiB(b *testing.B, env []string, argv ...string) float64 {
	b.Helper()
	cmd := exec.CommandContext(b.Context(), "/usr/bin/time", append([]string{"-f", "%M"}, argv...)...)
	cmd.Env = env
	out, err := cmd.CombinedOutput()
	kibibytes, badNumber := strconv.ParseFloat(strings.TrimSpace(string(out)), 64)
	if err != nil || badNumber != nil {
		b.Fatalf("GNU time (package time): %v\n%s", err, out)
	}
	return kibibytes / 1024
}

// BenchmarkSignal alternates liftoff signal, which makes four calls, with a curl
// that makes one.
func BenchmarkSignal(b *testing.B) {
	cloud := fakeaws.New(fakeaws.Config{})
	stack := cloud.CreateStack(fakeaws.StackConfig{Name: "web", Resources: []fakeaws.Resource{{LogicalID: "Group", Count: 1 << 30, Timeout: time.Hour}}})
	server := httptest.NewServer(cloud.Launch(fakeaws.InstanceConfig{Stack: stack}))
	defer server.Close()
	env := fakeaws.Env(server.URL)
	signal := []string{guesttest.Binary(b), "signal", "-e", "0", "--stack", "web", "--resource", "Group", "--id"}

	var ours, curls []time.Duration
	for b.Loop() {
		ours = append(ours, timed(b, env, append(signal, strconv.Itoa(len(ours)))...))
		curls = append(curls, timed(b, env, "curl", "-fsS", "-X", "PUT", "-H", "X-aws-ec2-metadata-token-ttl-seconds: 60", server.URL+"/latest/api/token"))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(medianMilliseconds(ours), "liftoff-ms")
	b.ReportMetric(medianMilliseconds(curls), "curl-ms")
	b.ReportMetric(medianMilliseconds(ours)/medianMilliseconds(curls), "x-curl")
	b.ReportMetric(peakMiB(b, env, append(signal, "last")...), "peak-MiB")
}
