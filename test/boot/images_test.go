package boot

import (
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/testkit/faulttest"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

const doesTheJob = "#!/bin/sh\necho a >/srv/a\necho b >/srv/b\n"

func onImage(t *testing.T, name string) container.Image {
	t.Helper()
	t.Parallel()
	return guesttest.Image(t, name)
}

// onAny is for what must hold on every image: with and without the local stage, and on both versions.
func onAny(t *testing.T, test func(t *testing.T, image container.Image)) {
	t.Helper()
	t.Parallel()
	guesttest.EachOf(t, []string{container.AL2023Like, container.Debian13}, func(t *testing.T, image container.Image) {
		t.Parallel()
		test(t, image)
	})
}

func bootFile(name string) string { return filepath.Join(repo, "testdata/boots", name) }

func judgedFile(t *testing.T, name string) launch {
	t.Helper()
	data, err := os.ReadFile(bootFile(name))
	if err != nil {
		t.Fatal(err)
	}
	return judged(string(data))
}

func (m machine) wantJobDone(boots int) report.Report {
	m.t.Helper()
	r := m.wantVerdict(report.Success)
	m.sh("test -e /srv/a; test -e /srv/b")
	if m.Boots() != boots {
		m.t.Errorf("the signal came in boot %d, want %d", m.Boots(), boots)
	}
	return r
}

// wantQuietRestart checks that one more boot changes no verdict and sends nothing.
func (m machine) wantQuietRestart(verdict report.Verdict) {
	m.t.Helper()
	m.restart()
	m.must(m.WaitCloudInit(guesttest.Context(m.t)))
	if r := m.status(); r.Verdict != verdict {
		m.t.Errorf("after a reboot:\n%s", r.Text())
	}
	m.wantSignal(verdict)
}

func wantNothingOfTheBuilder(t *testing.T, r report.Report) {
	t.Helper()
	if text := r.Text() + strings.Join(r.LogTail, "\n"); strings.Contains(strings.ToLower(text), "builder") {
		t.Errorf("the report has the builder's evidence:\n%s", text)
	}
}

// The README's main job.
func TestScriptOnABakedAmazonImage(t *testing.T) {
	guesttest.Quick(t)
	built := func(script string) launch {
		file := filepath.Join(t.TempDir(), "install.sh")
		if err := os.WriteFile(file, []byte(script), 0o600); err != nil {
			t.Fatal(err)
		}
		return launch{userData: build(t, file, "--stack", "web", "--resource", "WebGroup")}
	}
	builder := judged("#cloud-config\nruncmd: [echo the builder]\n").boot(t, onImage(t, container.AL2023Like))
	builder.wantVerdict(report.Success)
	builder.sh("liftoff clean")

	healthy := builder.clone(built(doesTheJob))
	healthy.wantJobDone(2)
	healthy.sh("liftoff clean")
	broken := healthy.clone(built("#!/bin/sh\necho cannot reach the database\nexit 3\n"))
	wantNothingOfTheBuilder(t, broken.wantBrokenRule("script-failed", "install.sh exited with status 3", "last output: cannot reach the database"))
}

func TestFaultsOnAmazon(t *testing.T) {
	image := onImage(t, container.AL2023Like)
	builder := judged(faulttest.FailedBuilder).boot(t, image)
	builder.wantVerdict(report.Failure)
	builder.stop()
	for _, f := range faulttest.All(t, repo) {
		t.Run(path.Base(f.Name)+"/fresh", func(t *testing.T) {
			judgedWithin(deadlineFor(f), f.UserData).boot(t, onImage(t, container.AL2023Like)).wantVerdictOnAmazon(f)
		})
		t.Run(path.Base(f.Name)+"/clone", func(t *testing.T) {
			t.Parallel()
			judgedWithin(deadlineFor(f), f.UserData).bootCopy(t, image, builder).wantVerdictOnAmazon(f)
		})
	}
}

func (m machine) wantVerdictOnAmazon(f faulttest.Fault) {
	m.t.Helper()
	switch {
	case f.Kind() == "hidden":
		m.wantVerdict(report.Success)
	case f.Name == "healthy/reboot-at-the-end":
		// Here it asks for a reboot that does not happen, unless it is built.
		m.wantBrokenRule("power-state-cancelled")
		boots := m.Boots()
		m = m.clone(launch{userData: build(m.t, f.Path, "--stack", "web", "--resource", "WebGroup")})
		m.wantJobDone(boots + 2)
	default:
		m.wantFaultVerdict(f.Name, f.AsItIs)
	}
	wantNothingOfTheBuilder(m.t, m.status())
}

func TestStepRebootsOnAmazon(t *testing.T) {
	guesttest.Quick(t)
	launch{userData: buildSpec(t, signalsWeb+`
parts: [{content: "#!/bin/sh\necho a >>/srv/a\n"}]
steps: [{name: first, run: "true", reboot: true}, {name: second, run: echo b >/srv/b}]
`)}.boot(t, onImage(t, container.AL2023Like)).wantJobDone(2)
}

func TestPowerStateOnAmazon(t *testing.T) {
	t.Parallel()
	t.Run("built", func(t *testing.T) {
		userData := build(t, bootFile("power-state-reboot"), "--stack", "web", "--resource", "WebGroup")
		launch{userData: userData}.boot(t, onImage(t, container.AL2023Like)).wantJobDone(2)
	})
	for _, mode := range []string{"reboot", "poweroff"} {
		t.Run(mode+" as it is", func(t *testing.T) {
			l := judgedFile(t, "power-state-reboot")
			l.userData = []byte(strings.Replace(string(l.userData), "reboot", mode, 1))
			l.boot(t, onImage(t, container.AL2023Like)).wantBrokenRule("power-state-cancelled", "test -f /run/cloud-init-selinux-reboot")
		})
	}
	t.Run("a script's own timer", func(t *testing.T) {
		judged(doesTheJob+"shutdown -h +120\n").boot(t, onImage(t, container.AL2023Like)).wantJobDone(1)
	})
	t.Run("the image's own reboot", func(t *testing.T) {
		judged(doesTheJob+"touch /run/cloud-init-selinux-reboot\n").boot(t, onImage(t, container.AL2023Like)).wantJobDone(2)
	})
}

func TestKeysThatNothingActsOn(t *testing.T) {
	t.Parallel()
	t.Run("the image lacks the module", func(t *testing.T) {
		judgedFile(t, "packages-key").boot(t, onImage(t, container.EKSLike)).wantBrokenRule("module-not-run", "packages", "the image")
	})
	t.Run("the user's list lacks it", func(t *testing.T) {
		judged("#cloud-config\ncloud_final_modules: [[scripts-user, always]]\npackages: [curl]\n").
			boot(t, onOne(t)).wantBrokenRule("module-not-run", "packages", "cloud_final_modules")
	})
	t.Run("they ask nothing of this image", func(t *testing.T) {
		r := judged("#cloud-config\npackages: []\npackage_update: false\napt: {preserve_sources_list: true, proxy: 'http://a'}\nruncmd: [touch /srv/a /srv/b]\n").
			boot(t, onImage(t, container.EKSLike)).wantJobDone(1)
		wantJudgeNotes(t, r, "another distribution")
	})
	t.Run("indented", func(t *testing.T) {
		onAny(t, func(t *testing.T, image container.Image) {
			judgedFile(t, "runcmd-indented").boot(t, image).wantBrokenRule("misplaced-key", "runcmd")
		})
	})
}

func TestCloneQuotesNothingOfItsBuilder(t *testing.T) {
	onAny(t, func(t *testing.T, image container.Image) {
		m := launch{userData: buildSpec(t, signalsWeb+"steps: [{name: app, run: echo the builder in a step}]")}.boot(t, image)
		m.wantVerdict(report.Success)
		m = m.clone(launch{userData: buildSpec(t, signalsWeb+"steps: [{name: app, run: exit 3}]")})
		wantNothingOfTheBuilder(t, m.wantBrokenRule("step-failed", "status 3"))

		m = m.clone(judged(faulttest.FailedBuilder))
		m.wantVerdict(report.Failure)
		// An agent that is downloaded starts late, and never sees the files as the builder left them.
		binary := agentBytes(t)
		m.sh("rm /usr/bin/liftoff /etc/systemd/system/multi-user.target.wants/liftoff.service")
		l := launch{account: newAccount(), userData: buildSpec(t, signalsWeb+"agent: "+agentFrom("s3://tools/liftoff", binary)+"\nparts: [{content: \"#!/bin/sh\\ntouch /srv/a /srv/b\\n\"}]")}
		l.instance.Role = mayDoAll
		l.account.cloud.CreateBucket("tools").Put("liftoff", binary)
		wantNothingOfTheBuilder(t, m.clone(l).wantJobDone(4))
	})
}

func TestPerOnceScriptOnAnImageThatHasBooted(t *testing.T) {
	once := func(script string) launch { return judged(judgedArchive("text/x-shellscript-per-once", script)) }
	m := once(doesTheJob).boot(t, onImage(t, container.AL2023Like))
	m.wantJobDone(1)
	m = m.clone(once(doesTheJob))
	m.wantJobDone(2)
	m.clone(once("#!/bin/sh\ntouch /srv/c\n")).wantBrokenRule("script-not-run", "per-once", "the image's")
}

func TestCloneWhoseCloudInitNeverGetsFar(t *testing.T) {
	m := judged("#!/bin/sh\necho the builder\n").boot(t, onImage(t, container.AL2023Like))
	m.wantVerdict(report.Success)
	m.must(m.WaitCloudInit(guesttest.Context(t)))
	m.sh("systemctl mask cloud-config.service")
	m = m.clone(judged(doesTheJob))
	wantNothingOfTheBuilder(t, m.wantBrokenRule("cloud-init-stopped", "config stage", "masked"))

	hung := judged(doesTheJob).withImageFile("/etc/systemd/system/cloud-init.service.d/hang.conf", "[Service]\nExecStartPre=/bin/sleep 20\n")
	hung.defaults = strings.Replace(signalsWeb, "90s", "3s", 1)
	m.sh("echo the builder >>/var/log/cloud-init-output.log")
	wantNothingOfTheBuilder(t, m.clone(hung).wantBrokenRule("deadline-passed", "waiting"))
}
