package boot

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

// judged is a launch without a plan, on an image that names the stack.
func judged(userData string) launch { return launch{userData: []byte(userData), defaults: signalsWeb} }

// judgedArchive takes types and bodies in turn.
func judgedArchive(parts ...string) string {
	archive := "MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=EDGE\n\n"
	for i := 0; i < len(parts); i += 2 {
		archive += fmt.Sprintf("--EDGE\nContent-Type: %s\n\n%s\n", parts[i], parts[i+1])
	}
	return archive + "--EDGE--\n"
}

func (l launch) withImageFile(name, content string) launch {
	if l.guest.Files == nil {
		l.guest.Files = map[string]container.File{}
	}
	l.guest.Files[name] = container.File{Data: []byte(content), Mode: 0o755}
	return l
}

// including serves a body to the guest as http://127.0.0.1:8080/more.
func (l launch) including(body string) launch {
	mux := http.NewServeMux()
	mux.HandleFunc("/more", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) })
	l.guest.Handlers = map[int]http.Handler{8080: mux}
	return l
}

func (m machine) wantBrokenRule(rule string, words ...string) report.Report {
	m.t.Helper()
	r := m.wantVerdict(report.Failure, words...)
	if r.Rule != rule {
		m.t.Errorf("the rule is %s, want %s", r.Rule, rule)
	}
	return r
}

// wantJudgeNotes also checks that nothing bound for the console has the word private.
func wantJudgeNotes(t *testing.T, r report.Report, words ...string) {
	t.Helper()
	told := r.Summary + "\n" + strings.Join(r.Notes, "\n")
	for _, word := range words {
		if !strings.Contains(told, word) {
			t.Errorf("no note has %q:\n%s", word, told)
		}
	}
	if strings.Contains(told, "private") {
		t.Errorf("user content is quoted:\n%s", told)
	}
}

func TestJudgeScriptsThatCannotBeExecuted(t *testing.T) {
	onBoth(t, func(t *testing.T, image container.Image) {
		l := judged("#!/bin/sh\ntouch /srv/a\n")
		l.guest.NoExec = []string{"/var/lib/cloud"}
		l.boot(t, image).wantBrokenRule("script-not-run", "part-001", "noexec")
	})
}

func TestJudgeHungBoothook(t *testing.T) {
	l := judged("#cloud-boothook\n#!/bin/sh\nsleep 86400\n")
	l.defaults = strings.Replace(signalsWeb, "90s", "15s", 1)
	l.boot(t, onOne(t)).wantBrokenRule("deadline-passed", "boothook part-001")
}

func TestJudgeKilledCloudInit(t *testing.T) {
	t.Parallel()
	for _, signal := range []string{"KILL", "TERM"} {
		t.Run(signal, func(t *testing.T) {
			onBoth(t, func(t *testing.T, image container.Image) {
				judged("#!/bin/sh\nkill -"+signal+" $PPID\n").boot(t, image).wantBrokenRule("cloud-init-stopped", "script part-001")
			})
		})
	}
}

func TestJudgeMaskedFinalStage(t *testing.T) {
	onBoth(t, func(t *testing.T, image container.Image) {
		l := judged("#!/bin/sh\ntouch /srv/a\n")
		l.guest.NoCloud = true
		l.guest.Prepare = func(root string) error {
			return os.Symlink("/dev/null", filepath.Join(root, "etc/systemd/system/cloud-final.service"))
		}
		l.boot(t, image).wantBrokenRule("cloud-init-stopped", "cloud-final.service", "masked")
	})
}

func TestJudgeFallbackDatasource(t *testing.T) {
	judged("#!/bin/sh\ntouch /srv/a\n").
		withImageFile("/etc/cloud/cloud.cfg.d/zzz-fallback.cfg", "datasource: {Ec2: {max_wait: 0}}\n").
		boot(t, onOne(t)).wantBrokenRule("user-data-unread", "fallback")
}

func TestJudgeFailedInclude(t *testing.T) {
	m := judged("#include\nhttp://127.0.0.1:8080/missing?token=private\n").including("").boot(t, onOne(t))
	wantJudgeNotes(t, m.wantBrokenRule("module-failed", "404", "#include"))
}

func TestJudgeScriptThatEndsInReboot(t *testing.T) {
	onBoth(t, func(t *testing.T, image container.Image) {
		judged("#!/bin/sh\ntouch /srv/a\nreboot\n").boot(t, image).wantBrokenRule("cloud-init-interrupted", "part-001", "power_state")
	})
}

func TestJudgePowerCutInAScript(t *testing.T) {
	m := judged("#!/bin/sh\ntouch /srv/a\nsleep 86400\n").boot(t, onOne(t))
	_, err := m.WaitFile(guesttest.Context(t), "/srv/a")
	m.must(err)
	m.must(m.PowerCut(guesttest.Context(t)))
	m.must(m.Start(guesttest.Context(t)))
	m.wantBrokenRule("cloud-init-interrupted", "went down", "script part-001")
}

func TestJudgePowerOffIsSignalledFirst(t *testing.T) {
	onBoth(t, func(t *testing.T, image container.Image) {
		m := judged("#cloud-config\nruncmd: [touch /srv/a]\npower_state: {mode: poweroff, delay: now}\n").boot(t, image)
		m.must(m.WaitOff(guesttest.Context(t)))
		m.wantSignal(report.Success)
	})
}

// The copy of the log that the script leaves ends in mid-stage, and is all that
// the second boot finds.
func TestJudgeStepsAfterARebootWithTheLogMoved(t *testing.T) {
	onBoth(t, func(t *testing.T, image container.Image) {
		m := launch{userData: buildSpec(t, signalsWeb+`
parts:
  - content: |
      #!/bin/sh -e
      cp -a /var/log /srv/volume
      echo '/srv/volume /var/log none bind' >>/etc/fstab
      mount /var/log
      touch /run/first-boot
      sleep 0.6
  - content: "#cloud-config\npower_state: {mode: reboot, delay: now}"
steps: [{name: after, run: "test ! -e /run/first-boot; mountpoint /var/log; echo once >>/srv/a"}]
`)}.boot(t, image)
		m.wantVerdict(report.Success)
		m.wantFile("/srv/a", "once\n")
	})
}

func TestJudgeFailureAfterAVolumeHidesTheLog(t *testing.T) {
	judged(judgedArchive(
		"text/cloud-boothook", "#!/bin/sh\nmount -t tmpfs volume /var/log",
		"text/x-shellscript", "#!/bin/sh\nexit 4",
	)).boot(t, onOne(t)).wantBrokenRule("script-failed", "part-002", "status 4")
}

func TestJudgeRebootForPackages(t *testing.T) {
	onBoth(t, func(t *testing.T, image container.Image) {
		m := judged("#cloud-config\npackages: [curl]\npackage_reboot_if_required: true\n"+
			"bootcmd: [touch /run/reboot-required]\nruncmd: [echo once >>/srv/a]\n").
			withImageFile("/etc/apt/apt.conf.d/99-offline", "Dir::Etc::SourceList \"/dev/null\";\nDir::Etc::SourceParts \"/dev/null\";\n").boot(t, image)
		m.wantVerdict(report.Success)
		m.wantFile("/srv/a", "once\n")
		if m.Boots() != 2 {
			t.Errorf("%d boots, want 2", m.Boots())
		}
	})
}

func TestJudgeImageThatWasNotCleaned(t *testing.T) {
	m := judged("#!/bin/sh\nexit 3\n").boot(t, onOne(t))
	m.wantBrokenRule("script-failed", "status 3")
	m.must(m.WaitCloudInit(guesttest.Context(t)))
	m.must(m.Shutdown(guesttest.Context(t)))

	m.account = newAccount()
	clone := m.cloud.Launch(fakeaws.InstanceConfig{ID: "i-0c10e0000000000c1", Stack: m.stack, UserData: []byte("#!/bin/sh\necho ok >/srv/a\n")})
	m.must(m.StartAs(guesttest.Context(t), clone))
	m.wantVerdict(report.Success)
	m.wantFile("/srv/a", "ok\n")
}

func TestJudgeNotesAreNoFailure(t *testing.T) {
	onBoth(t, func(t *testing.T, image container.Image) {
		m := judged(judgedArchive(
			"text/cloud-config", "apt_update: false\nauthkey_hash: md5\nour_own_key: private\nrepo_upgrade: none\ndisable_root: 1",
			"text/cloud-config", "authkey_hash: sha256\npower_state: {mode: reboot, condition: 'sleep 0.5; false'}",
			"text/cloud-config", "# private",
			"text/cloud-config", "",
			"text/plain", "# private",
			"text/x-shellscript", "",
			"application/vnd.example+json", `{"private": "[WARNING]: Failed"}`,
			// PyYAML takes a block that starts with a tab.
			"text/cloud-config", "final_message: |\n  \tdone\nruncmd: [echo ok >/srv/b]",
			"text/x-shellscript", "#!/bin/sh\n# 한글\necho ok >/srv/a",
		)).withImageFile("/etc/cloud/cloud.cfg.d/98-broken.cfg", "a: [private\n").
			withImageFile("/etc/cloud/cloud.cfg.d/99-disks.cfg", "fs_setup: [{device: /dev/absent, filesystem: ext4}]\n").boot(t, image)
		wantJudgeNotes(t, m.wantVerdict(report.Success), "apt_update is deprecated", "our_own_key", "must be a boolean", "authkey_hash overrides",
			"part-003 is empty", "script part-006 is empty", "another reader", "not where it matters", "YAML that it could not load", "disk_setup module warned")
		m.wantFile("/srv/a", "ok\n")
		m.wantFile("/srv/b", "ok\n")
	})
}

// Allowing every rule lets one boot show each of these losses.
func TestJudgeLossesThatAreAllowed(t *testing.T) {
	onBoth(t, func(t *testing.T, image container.Image) {
		l := judged(judgedArchive(
			"text/cloud-config", "write_files: [{content: private}]\nfs_setup: [{device: /dev/absent, filesystem: ext4}]\nmounts: [private]",
			"text/cloud-config", "password: private: deprecated",
			"text/jinja2", "## template: jinja\n#!/bin/sh\necho {{ v1.absent }}",
			"text/jinja2", "## template: jinja\n#!/bin/sh\necho ${#private}",
			"text/jinja2", "## template: jinja\n#cloud-config\n{% if true %}\ntimezon: UTC\n{% endif %}",
			"text/cloud-config", "runcmd: [{echo private: x}]",
			"text/x-include-url", "http://127.0.0.1:8080/more",
		)).including("#cloud-config\nbootcmd: [':']\nbootcmd: ['true']\nntp: {enabled: false, server: [a]}\n")
		l.defaults += "allow: [module-warning, module-failed, part-dropped, part-garbled, misspelt-key, replaced-key, from-a-newer-agent]\n"
		wantJudgeNotes(t, l.boot(t, image).wantVerdict(report.Success),
			"that write_files asks for", "that fs_setup asks for", "that mounts asks for", "dropped part-002 of the user data: invalid YAML",
			"part-003 uses a variable", "dropped part-004", `"timezon"`, "shellify", `"server" in ntp`, "this bootcmd silently replace")
	})
}

func TestJudgeRefusedOwnSignal(t *testing.T) {
	t.Parallel()
	const call = "/opt/aws/bin/cfn-signal -e $? --stack done --resource WebGroup --region eu-west-1\n"
	for name, c := range map[string]struct {
		script string
		want   report.Verdict
	}{
		"after success": {"#!/bin/bash -xe\nexec >/var/log/own.log 2>&1\ntrue\n" + call, report.Success},
		"after failure": {"#!/bin/sh\nfalse\n" + call, report.Failure},
	} {
		t.Run(name, func(t *testing.T) {
			l := judged(c.script)
			l.account = newAccount()
			l.account.stack = l.account.cloud.CreateStack(fakeaws.StackConfig{Name: "done"})
			if r := l.boot(t, onOne(t)).status(); r.Verdict != c.want {
				t.Errorf("want %s, got\n%s", c.want, r.Text())
			}
		})
	}
}
