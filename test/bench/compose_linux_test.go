package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

// inputs is a cloud-config and a script of about 1 KB each, times scale.
func inputs(scale int) (config, script string) {
	var files, commands, functions strings.Builder
	for i := range 5 * scale {
		fmt.Fprintf(&files, "  - path: /etc/app/%d.conf\n    permissions: \"0640\"\n    content: |\n      listen = %[1]d\n      workers = auto\n", i)
		fmt.Fprintf(&commands, "  - install -d -m 0750 /srv/app/%d || exit\n", i)
		fmt.Fprintf(&functions, "setup_%d() {\n  if [[ ! -e /srv/app/%[1]d/ready ]]; then\n    curl -fsS \"$MIRROR/%[1]d.tgz\" | tar -xz -C /srv/app/%[1]d\n    touch /srv/app/%[1]d/ready\n  fi\n}\nsetup_%[1]d\n", i)
	}
	return "#cloud-config\npackages: [nginx]\nwrite_files:\n" + files.String() + "runcmd:\n" + commands.String(), "#!/bin/bash\nset -euo pipefail\n" + functions.String()
}

func writeInputs(b *testing.B, scale int) (config, script string) {
	b.Helper()
	configText, scriptText := inputs(scale)
	config, script = filepath.Join(b.TempDir(), "base.yaml"), filepath.Join(b.TempDir(), "install.sh")
	must(b, os.WriteFile(config, []byte(configText), 0o600))
	must(b, os.WriteFile(script, []byte(scriptText), 0o600))
	return config, script
}

// timeInImage runs a command in one view of Debian 12, after a run that warms it.
func timeInImage(b *testing.B, command string) float64 {
	b.Helper()
	config, script := inputs(1)
	const program = `cd /tmp; printf %s "$1" >base.yaml; printf %s "$2" >install.sh
for run in 0 1 2 3 4 5 6 7; do
  start=$(date +%s%N); $3 >/dev/null; [ $run = 0 ] || echo $(($(date +%s%N) - start))
done`
	out, err := guesttest.Command(b, guesttest.Image(b, container.Debian12), "sh", "-ec", program, "sh", config, script, command).Output()
	must(b, err)
	var times []time.Duration
	for nanoseconds := range strings.FieldsSeq(string(out)) {
		times = append(times, time.Duration(number(b, nanoseconds)))
	}
	return medianMilliseconds(times)
}

// BenchmarkDesk measures build and lint beside cloud-init's own tools, and at ten
// and a hundred times the input.
func BenchmarkDesk(b *testing.B) {
	for _, c := range []struct {
		command, peer string
		files         int
	}{
		{"build", "cloud-init devel make-mime -a base.yaml:cloud-config -a install.sh:x-shellscript", 2},
		{"lint", "cloud-init schema --config-file base.yaml", 1},
	} {
		b.Run(c.command, func(b *testing.B) {
			peer, scales := timeInImage(b, c.peer), []int{1, 10, 100}
			commands, times := map[int][]string{}, map[int][]time.Duration{}
			for _, scale := range scales {
				config, script := writeInputs(b, scale)
				commands[scale] = append([]string{guesttest.Binary(b), c.command}, []string{config, script}[:c.files]...)
			}
			for b.Loop() {
				for _, scale := range scales {
					times[scale] = append(times[scale], timed(b, fakeaws.Env("http://127.0.0.1:1"), commands[scale]...))
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(peer, "peer-ms")
			b.ReportMetric(peer/medianMilliseconds(times[1]), "x-faster")
			for _, scale := range scales {
				b.ReportMetric(medianMilliseconds(times[scale]), fmt.Sprintf("%dx-input-ms", scale))
			}
		})
	}
}
