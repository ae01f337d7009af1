package boot

import (
	"path"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/testkit/faulttest"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

// deadlineFor gives the fault that hangs several times a boot on a loaded machine.
func deadlineFor(f faulttest.Fault) string {
	if f.Name == "fails/script-hangs" {
		return "25s"
	}
	return "90s"
}

func judgedWithin(timeout string, userData []byte) launch {
	return launch{userData: userData, defaults: strings.Replace(signalsWeb, "90s", timeout, 1)}
}

// eachFault runs a test on every file, on each of the images.
func eachFault(t *testing.T, images []string, test func(t *testing.T, image container.Image, f faulttest.Fault)) {
	t.Helper()
	t.Parallel()
	guesttest.Require(t)
	for _, f := range faulttest.All(t, repo) {
		t.Run(path.Base(f.Name), func(t *testing.T) {
			t.Parallel()
			guesttest.EachOf(t, images, func(t *testing.T, image container.Image) { test(t, image, f) })
		})
	}
}

// wantFaultVerdict wants FAILURE with the words or, without any, a job well done.
func (m machine) wantFaultVerdict(name string, words []string) {
	m.t.Helper()
	if len(words) > 0 {
		m.wantVerdict(report.Failure, words...)
		return
	}
	_, err := m.stack.WaitSignals(guesttest.Context(m.t), 1)
	m.must(err)
	if name == "healthy/reboot-at-the-end" && m.Boots() != 2 {
		m.t.Errorf("the signal came in boot %d, want it after the reboot", m.Boots())
	}
	m.wantFile("/srv/a", "ok\n")
	m.wantFile("/srv/b", "ok\n")
	m.wantVerdict(report.Success)
}

func TestFaultsAsTheyAre(t *testing.T) {
	eachFault(t, container.ImageNames(), func(t *testing.T, image container.Image, f faulttest.Fault) {
		m := judgedWithin(deadlineFor(f), f.UserData).boot(t, image)
		if f.Kind() == "hidden" {
			// The limit that strict commands exist for: cloud-init leaves no trace.
			m.wantVerdict(report.Success)
			m.sh("test ! -e /srv/a")
			return
		}
		m.wantFaultVerdict(f.Name, f.AsItIs)
	})
}

// Without cloud-init nothing is hidden, and what build would repair is done as meant.
func TestFaultsWithoutCloudInit(t *testing.T) {
	eachFault(t, []string{container.Debian12}, func(t *testing.T, image container.Image, f faulttest.Fault) {
		words, timeout := f.AsItIs, deadlineFor(f)
		switch {
		case f.Kind() == "hidden":
			words = f.Built
		case f.Kind() == "repairable" && f.Name != "repairable/second-runcmd-replaces-first":
			words = nil
		case f.Name == "fails/script-hangs":
			timeout = "8s"
		}
		alone(judgedWithin(timeout, f.UserData)).boot(t, image).wantFaultVerdict(f.Name, words)
	})
}

// One image will do, since TestFaultsAsTheyAre shows each fault to both versions of cloud-init.
func TestFaultsThroughBuild(t *testing.T) {
	eachFault(t, []string{container.Debian13}, func(t *testing.T, image container.Image, f faulttest.Fault) {
		words := f.Built
		userData, refusal := liftoff(t, guesttest.Binary(t), "build", "--stack", "web", "--resource", "WebGroup", "--timeout", deadlineFor(f), f.Path)
		if refusal == nil {
			launch{userData: userData}.boot(t, image).wantFaultVerdict(f.Name, words)
			return
		}
		if f.Kind() != "fails" {
			t.Fatal(refusal)
		}
		for _, word := range words {
			if !strings.Contains(refusal.Error(), word) {
				t.Errorf("the refusal lacks %q: %v", word, refusal)
			}
		}
	})
}
