package bench

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

// BenchmarkRehearse is the whole command with a cached image, beside the same boot
// from its container's start to the signal's arrival.
func BenchmarkRehearse(b *testing.B) {
	image, file := guesttest.Image(b, container.Debian12), filepath.Join(b.TempDir(), "user-data")
	must(b, os.WriteFile(file, []byte(smallJob), 0o600))
	var boots, commands []time.Duration
	for b.Loop() {
		boots = append(boots, bootWithAgent(b, container.Config{Image: image}))
		cmd := exec.CommandContext(b.Context(), guesttest.Binary(b), "rehearse", file)
		cmd.Env = append(os.Environ(), fakeaws.Env("http://127.0.0.1:1")...)
		started := time.Now()
		must(b, cmd.Run())
		commands = append(commands, time.Since(started))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(medianMilliseconds(boots), "boot-ms")
	b.ReportMetric(medianMilliseconds(commands), "command-ms")
}
