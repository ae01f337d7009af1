package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
	"github.com/liftoff/liftoff/mime"
)

// bombs writes inputs that would take gigabytes to read, and returns their files.
func bombs(tb testing.TB) []string {
	aliases := "#cloud-config\na0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := range 12 {
		aliases += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 10))
	}
	var nested strings.Builder
	for i := range 10_000 {
		fmt.Fprintf(&nested, "MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=b%d\n\n--b%[1]d\n", i)
	}
	dir := tb.TempDir()
	for name, content := range map[string]string{
		"gzip":    strings.Repeat(string(mime.Gzip(make([]byte, 1<<20))), 1024),
		"aliases": aliases,
		"nested":  nested.String(),
		"1GiB":    "#!/bin/sh\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			tb.Fatal(err)
		}
	}
	if err := os.Truncate(filepath.Join(dir, "1GiB"), 1<<30); err != nil {
		tb.Fatal(err)
	}
	files, _ := filepath.Glob(dir + "/*")
	return files
}

func readers(file string) [][]string {
	commands := [][]string{{"build", file}, {"lint", file}, {"inspect", file}}
	if filepath.Base(file) == "aliases" {
		return commands // diff compares such a part as text.
	}
	return append(commands, []string{"diff", file, file})
}

func TestBombsAreRefused(t *testing.T) {
	limit := regexp.MustCompile(`(more|larger) than \d+`)
	for _, file := range bombs(t) {
		for _, args := range readers(file) {
			cmd := exec.CommandContext(t.Context(), guesttest.Binary(t), args...)
			cmd.Env = fakeaws.Env("http://127.0.0.1:1")
			if out, _ := cmd.CombinedOutput(); cmd.ProcessState.Success() || !limit.Match(out) {
				t.Errorf("%s %s: %v\n%.500s", args[0], filepath.Base(file), cmd.ProcessState, out)
			}
		}
	}
}

// BenchmarkRefusal gives the worst time and memory that any command spends on each bomb.
func BenchmarkRefusal(b *testing.B) {
	env := fakeaws.Env("http://127.0.0.1:1")
	for _, file := range bombs(b) {
		b.Run(filepath.Base(file), func(b *testing.B) {
			var slowest time.Duration
			var largest float64
			refused := []string{"sh", "-c", `"$@" >/dev/null 2>&1; [ $? != 0 ]`, "sh", guesttest.Binary(b)}
			for b.Loop() {
				for _, args := range readers(file) {
					slowest = max(slowest, timed(b, env, append(refused, args...)...))
					largest = max(largest, peakMiB(b, env, append(refused, args...)...))
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(slowest.Seconds()*1000, "worst-ms")
			b.ReportMetric(largest, "peak-MiB")
		})
	}
}
