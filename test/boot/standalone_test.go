package boot

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
	"github.com/liftoff/liftoff/mime"
)

// traces is a part that adds its name to /srv/order.
func traces(mediaType, name string) mime.Part {
	return mime.Part{Type: mediaType, Name: name, Body: []byte("#!/bin/sh\necho " + name + " >>/srv/order\n")}
}

func config(text string) mime.Part {
	return mime.Part{Type: mime.TypeCloudConfig, Body: []byte("#cloud-config\n" + text)}
}

func archive(t *testing.T, parts ...mime.Part) []byte {
	t.Helper()
	userData, err := mime.Write(parts)
	if err != nil {
		t.Fatal(err)
	}
	return userData
}

// everyKindOfPart is out of order on purpose.
func everyKindOfPart(t *testing.T) launch {
	t.Helper()
	return launch{
		userData: mime.Gzip(archive(t,
			traces(mime.TypeScript, "z"), traces(mime.TypeScript, "10"), traces(mime.TypeScriptPerInstance, "instance"),
			traces(mime.TypeScriptPerBoot, "boot"), traces(mime.TypeScriptPerOnce, "once"), traces(mime.TypeBoothook, "hook-z"),
			mime.Part{Type: mime.TypeBoothook, Body: []byte("#!/bin/sh\necho hook-$INSTANCE_ID >>/srv/order\n")},
			mime.Part{Type: mime.TypeInclude, Body: []byte("#include\n# a comment\nhttp://127.0.0.1:8080/more\n")},
			config(`bootcmd: ["echo bootcmd-$INSTANCE_ID >>/srv/order"]
runcmd: ["cd /srv", "echo runcmd >>order", [sh, -c, 'echo "$0" >>order', "it's a word"]]
write_files:
- {path: /srv/order, content: "write_files\n", append: true}
- {path: /srv/order, content: "deferred\n", append: true, defer: true}
- {path: /var/lib/cloud/scripts/per-boot/written, content: "#!/bin/sh\necho written >>/srv/order\n", permissions: "0755"}
- {path: /var/lib/cloud/scripts/per-instance/late, content: "#!/bin/sh\necho late >>/srv/order\n", permissions: "0755", defer: true}
power_state: {mode: reboot, condition: test -e /srv/absent}
`))),
		guest: container.Config{
			Handlers: map[int]http.Handler{8080: serving([]byte("#cloud-config-archive\n- \"#!/bin/sh\\necho included >>/srv/order\\n\"\n"))},
			Files:    map[string]container.File{"/var/lib/cloud/scripts/per-boot/baked": {Data: traces("", "baked").Body, Mode: 0o755}},
		},
	}
}

func TestStandalonePartsRunAsUnderCloudInit(t *testing.T) {
	onBoth(t, func(t *testing.T, image container.Image) {
		theirs, ours := comparison{launch: everyKindOfPart(t)}.run(t, image)
		takeOrder := "cat /srv/order; rm /srv/order"
		sameOutput(theirs, ours, takeOrder)
		for _, stage := range []string{"detect", "local", "network", "config", "final"} {
			if r := ours.status(); r.Entry(report.Stage, stage).State != report.Done {
				t.Errorf("the timeline lacks %s:\n%s", stage, r.Text())
			}
		}

		id := ours.Instance().ID()
		ours.restart()
		ours.settle()
		ours.sh("systemctl restart liftoff")
		ours.wantVerdict(report.Success)
		if got, want := strings.Fields(ours.sh(takeOrder)), []string{"hook-z", "hook-" + id, "bootcmd-" + id, "baked", "boot", "written"}; !slices.Equal(got, want) {
			t.Errorf("the second boot ran %q, want %q", got, want)
		}

		ctx := guesttest.Context(t)
		ours.must(ours.Shutdown(ctx))
		ours.account = newAccount()
		ours.must(ours.StartAs(ctx, ours.cloud.Launch(fakeaws.InstanceConfig{ID: "i-0c10e", Stack: ours.stack, UserData: ours.Instance().UserData()})))
		ours.wantVerdict(report.Success)
		ours.wantFile("/srv/order", "hook-z\nhook-i-0c10e\nbootcmd-i-0c10e\nwrite_files\ndeferred\nbaked\nboot\nwritten\ninstance\nlate\n10\nincluded\nruncmd\nit's a word\nz\n")
	})
}

func TestStandaloneRefusesBeforeAnyWork(t *testing.T) {
	for words, part := range map[string]mime.Part{
		`"ntp"`:                   config("ntp: {enabled: true}\n"),
		`"write_files[0].source"`: config("write_files: [{path: /srv/a, source: {uri: 'http://127.0.0.1:1/'}}]\n"),
		"Jinja":                   {Type: mime.TypeJinja, Body: []byte("## template: jinja\n#!/bin/sh\necho {{ v1.region }}\n")},
	} {
		t.Run(words, func(t *testing.T) {
			image := onOne(t)
			m := alone(launch{userData: archive(t, traces(mime.TypeBoothook, "hook"), part)}).boot(t, image)
			m.wantVerdict(report.Failure, words)
			m.restart()
			m.wantVerdict(report.Failure, words)
			if _, err := os.Lstat(filepath.Join(m.Changes(), "srv")); err == nil {
				t.Error("/srv was changed")
			}
		})
	}
}

func TestStandaloneHoldsSshdAndLetsSomeoneInAfterAFailure(t *testing.T) {
	image := onOne(t)
	m := alone(launch{
		instance: fakeaws.InstanceConfig{PublicKey: "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl launch"},
		userData: archive(t, config("bootcmd: ['sleep 1', 'pgrep sshd >/srv/early || true', 'false']\nruncmd: ['touch /srv/late']\n")),
	}).boot(t, image)
	m.wantVerdict(report.Failure, "bootcmd entry 3")
	m.wantFile("/srv/early", "")
	m.sh("grep -q launch /home/*/.ssh/authorized_keys; systemctl start ssh; test ! -e /srv/late")
}

func TestStandaloneResumesWithAPlanAndWithoutPython(t *testing.T) {
	guesttest.Quick(t)
	onBoth(t, func(t *testing.T, image container.Image) {
		l := launch{userData: buildSpec(t, signalsWeb+`
env: {TIER: web}
parts:
- content: "#!/bin/sh\n. /etc/liftoff/env; echo script-$TIER >>/srv/order\n"
- content: "#cloud-config\nusers: [default, app]\nruncmd: ['echo runcmd >>/srv/order']\n"
steps:
- {name: a, run: 'echo a >>/srv/order', reboot: true}
- {name: b, run: 'echo b >>/srv/order; id app; ! command -v python3'}
`)}
		l.guest.Prepare = func(root string) error {
			for _, pattern := range []string{"usr/bin/python*", "usr/bin/cloud-*", "etc/cloud", "etc/init.d/cloud-*", "usr/lib/systemd/*/cloud-*", "etc/systemd/system/cloud-*"} {
				names, _ := filepath.Glob(filepath.Join(root, pattern))
				for _, name := range names {
					if err := os.RemoveAll(name); err != nil {
						return err
					}
				}
			}
			return nil
		}
		m := l.boot(t, image)
		m.wantVerdict(report.Success)
		m.wantFile("/srv/order", "script-web\nruncmd\na\nb\n")
		m.sh("id admin")
	})
}

func TestStandaloneNeverRepeatsAnInterruptedScript(t *testing.T) {
	image := onOne(t)
	m := alone(launch{userData: []byte("#!/bin/sh\necho ran >>/srv/ran\nsleep 600\n")}).boot(t, image)
	ctx := guesttest.Context(t)
	_, err := m.WaitFile(ctx, "/srv/ran")
	m.must(err)
	m.must(m.PowerCut(ctx))
	m.must(m.Start(ctx))
	m.wantVerdict(report.Failure, "script part-001", "interrupted")
	m.wantFile("/srv/ran", "ran\n")
}

func TestStandaloneSignalsBeforeItPowersOff(t *testing.T) {
	image := onOne(t)
	m := alone(launch{userData: archive(t, config("power_state: {mode: poweroff, message: --bye}\n"))}).boot(t, image)
	m.must(m.WaitOff(guesttest.Context(t)))
	m.wantSignal(report.Success)
}

func TestMachineThatCloudInitSetUpIsLeftUntouched(t *testing.T) {
	for name, noAgent := range map[string]bool{"the agent watched": false, "the agent came later": true} {
		t.Run(name, func(t *testing.T) {
			image := onOne(t)
			l := everyKindOfPart(t)
			l.noAgent, l.defaults = noAgent, signalsWeb
			m := l.boot(t, image)
			ctx := guesttest.Context(t)
			m.must(m.WaitCloudInit(ctx))
			if !noAgent {
				m.settle()
			}
			const state = "cat /srv/order /etc/passwd /etc/hostname /etc/ssh/ssh_host_*"
			before, signals := m.sh("touch /etc/cloud/cloud-init.disabled; "+state), len(m.stack.Signals())
			m.must(m.Shutdown(ctx))
			_, err := liftoff(t, guesttest.Binary(t), "install", "--root", m.Root())
			m.must(err)
			m.must(m.Start(ctx))
			m.settle()
			if after := m.sh(state); after != before || len(m.stack.Signals()) != signals {
				t.Errorf("the stack got %+v, and\n%s\nbecame\n%s", m.stack.Signals(), before, after)
			}
		})
	}
}
