package bench

import (
	"os/exec"
	"slices"
	"strconv"
	"testing"
	"testing/fstest"
	"time"

	"github.com/liftoff/liftoff/compose"
	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

// bootSpec boots a spec, without its version and signal, with the agent baked in.
func bootSpec(b *testing.B, image, spec string) (*container.Guest, *fakeaws.Stack) {
	b.Helper()
	file := compose.File{Name: "spec.yaml", Data: []byte("version: 1\nsignal: {stack: web, resource: Group}\n" + spec)}
	userData, findings := compose.Spec(file, fstest.MapFS{}, compose.Options{})
	must(b, findings.Err())
	cloud := fakeaws.New(fakeaws.Config{})
	stack := cloud.CreateStack(fakeaws.StackConfig{Name: "web", Resources: []fakeaws.Resource{{LogicalID: "Group"}}})
	return guesttest.Boot(b, container.Config{
		Image:    guesttest.Image(b, image),
		Instance: cloud.Launch(fakeaws.InstanceConfig{Stack: stack, UserData: userData}),
		Prepare:  func(root string) error { return installAgent(b, root) },
	}), stack
}

func installAgent(b *testing.B, root string) error {
	b.Helper()
	install := exec.CommandContext(b.Context(), guesttest.Binary(b), "install", "--root", root)
	install.Env = fakeaws.Env(container.Endpoint)
	return install.Run()
}

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func number(b *testing.B, text string) float64 {
	b.Helper()
	n, err := strconv.ParseFloat(text, 64)
	must(b, err)
	return n
}

// BenchmarkVerdictLatency is the time from the moment at which the verdict can be
// known to the signal's arrival. The guest shares the host's clock.
func BenchmarkVerdictLatency(b *testing.B) {
	for _, c := range []struct{ name, spec, moment string }{
		{"cloud-init-ends", `parts: [{content: "#!/bin/sh\ntrue\n"}]`, "date -r /run/cloud-init/result.json +%s.%N"},
		{"step-fails", `steps: [{name: a, run: "date +%s.%N >/srv/moment; exit 1"}]`, "cat /srv/moment"},
	} {
		for _, image := range []string{container.Debian12, container.Debian13, container.AL2023Like} {
			b.Run(c.name+"/"+image, func(b *testing.B) {
				var latencies []time.Duration
				for b.Loop() {
					guest, stack := bootSpec(b, image, c.spec)
					signals, err := stack.WaitSignals(guesttest.Context(b), 1)
					must(b, err)
					moment := time.UnixMicro(int64(number(b, guesttest.Shell(b, guest, c.moment)) * 1e6))
					latencies = append(latencies, signals[0].Time.Sub(moment))
					must(b, guest.Close())
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(medianMilliseconds(latencies), "median-ms")
				b.ReportMetric(slices.Max(latencies).Seconds()*1000, "worst-ms")
			})
		}
	}
}

// BenchmarkWaitingAgent is the agent's share of one core while a script hangs,
// over one second an iteration.
func BenchmarkWaitingAgent(b *testing.B) {
	guest, _ := bootSpec(b, container.Debian12, `parts: [{content: "#!/bin/sh\ntouch /srv/hung\nsleep 86400\n"}]`)
	_, err := guest.WaitFile(guesttest.Context(b), "/srv/hung")
	must(b, err)
	time.Sleep(time.Second)
	nanoseconds := func() float64 {
		return number(b, guesttest.Shell(b, guest, `cat /proc/$(systemctl show -p MainPID --value liftoff)/task/*/schedstat | awk '{sum += $1} END {printf "%.0f", sum}'`))
	}
	before, started := nanoseconds(), time.Now()
	for b.Loop() {
		time.Sleep(time.Second)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(100*(nanoseconds()-before)/float64(time.Since(started)), "%-of-a-core")
}
