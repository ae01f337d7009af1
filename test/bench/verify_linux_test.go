package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

// BenchmarkVerify alternates liftoff verify with sha256sum over the same 1,000 managed
// files, in a guest. With the smaller size, starting and asking IMDS weigh the most.
func BenchmarkVerify(b *testing.B) {
	for _, kib := range []int{4, 64} {
		b.Run(fmt.Sprintf("%dKiB", kib), func(b *testing.B) {
			var spec strings.Builder
			spec.WriteString("files:\n")
			for i := range 1000 {
				fmt.Fprintf(&spec, "  - {path: /srv/app/%d, content: x}\n", i)
			}
			fmt.Fprintf(&spec, "steps: [{name: fill, run: 'head -c %dK /dev/urandom | split -b %dK -d -a 3 - /srv/f; for i in {0..999}; do printf -v n %%03d $i; cat /srv/f$n >/srv/app/$i; done'}]\n", 1000*kib, kib)
			guest, stack := bootSpec(b, container.Debian12, spec.String())
			_, err := stack.Wait(guesttest.Context(b))
			must(b, err)
			guesttest.Shell(b, guest, "liftoff verify | grep -F ': 1000 in sync'")

			inGuest := func(command string) time.Duration {
				const script = `bash -ec 'files=(/srv/app/*); began=${EPOCHREALTIME/./}; %s >/dev/null; echo $((${EPOCHREALTIME/./} - began))'`
				return time.Duration(number(b, guesttest.Shell(b, guest, fmt.Sprintf(script, command)))) * time.Microsecond
			}
			var ours, peers []time.Duration
			for b.Loop() {
				ours, peers = append(ours, inGuest("liftoff verify")), append(peers, inGuest(`sha256sum "${files[@]}"`))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(medianMilliseconds(ours), "verify-ms")
			b.ReportMetric(medianMilliseconds(peers), "sha256sum-ms")
			b.ReportMetric(medianMilliseconds(ours)/medianMilliseconds(peers), "ratio")
		})
	}
}
