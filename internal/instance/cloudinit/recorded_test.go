//go:build linux

package cloudinit

import (
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/liftoff/liftoff/internal/base/wait"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/format/verdict"
	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/internal/testkit/faulttest"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

var recordAnew = flag.Bool("record", false, "boot each case, and write its evidence to testdata")

// snapshot packs the witnesses with their times. It leaves out the distribution's
// own config, and the address of the mirror that the image was built from.
const snapshot = `#!/bin/sh -e
copy=$(mktemp -d)
cd /
cp -a --parents run/cloud-init/.instance-id run/cloud-init/status.json var/lib/cloud var/log/cloud-init*.log "$copy"
for file in run/cloud-init/result.json etc/cloud/cloud.cfg.d/40_*; do [ ! -e "$file" ] || cp -a --parents "$file" "$copy"; done
cd "$copy"
find . -name obj.pkl -delete
for file in $(grep -rlE 'https?://' var/log var/lib/cloud/data); do
	sed -E 's,(https?://)[^/ ]+,\1host.example,g; s,[a-z]+[.]debian[.]org,host.example,g' "$file" >new && touch -r "$file" new && mv new "$file"
done
tar --format=posix --sort=name -czf "$1" run var $(ls -d etc 2>/dev/null)
`

// recording is the evidence of one real boot with no agent. On al2023-like the disk
// is the clone of a builder that had failed in every stage.
type recording struct {
	image, name string
	userData    []byte
	// inMidBoot says that the user data takes the snapshot itself.
	inMidBoot bool
}

func (r recording) file() string {
	return filepath.Join("testdata", strings.ReplaceAll(r.image, ":", ""), r.name+".tgz")
}

func (r recording) record(t *testing.T) {
	t.Helper()
	ctx, cloud := guesttest.Context(t), fakeaws.New(fakeaws.Config{})
	config := container.Config{
		Image: guesttest.Image(t, r.image), Instance: cloud.Launch(fakeaws.InstanceConfig{UserData: r.userData}),
		Files: map[string]container.File{"/usr/bin/snapshot": {Data: []byte(snapshot), Mode: 0o755}},
	}
	instance := config.Instance
	if r.image == container.AL2023Like {
		config.Instance = cloud.Launch(fakeaws.InstanceConfig{UserData: []byte(faulttest.FailedBuilder)})
	}
	guest := guesttest.Boot(t, config)
	if config.Instance != instance {
		must(t, guest.WaitCloudInit(ctx))
		must(t, guest.Shutdown(ctx))
		must(t, guest.StartAs(ctx, instance))
	}
	must(t, guest.WaitCloudInit(ctx))
	if !r.inMidBoot {
		guesttest.Shell(t, guest, "sleep 0.6; snapshot /srv/evidence")
	}
	evidence, err := guest.ReadFile("/srv/evidence")
	must(t, err)
	must(t, os.MkdirAll(filepath.Dir(r.file()), 0o755))
	must(t, os.WriteFile(r.file(), evidence, 0o644))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// noWaits suits evidence that no longer changes.
type noWaits struct{ wait.System }

func (noWaits) Sleep(ctx context.Context, d time.Duration) bool {
	return d < unitInterval || wait.Sleep(ctx, d)
}

func (r recording) watch(t *testing.T, change func(h *host.Host)) *Watcher {
	t.Helper()
	if t.Parallel(); *recordAnew && change == nil {
		r.record(t)
	}
	h, _ := host.At(t.TempDir())
	if out, err := exec.CommandContext(t.Context(), "tar", "--no-same-owner", "-xpf", r.file(), "-C", h.Root).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	if change != nil {
		change(&h)
	}
	w := Watch(t.Context(), Config{Host: h, Clock: noWaits{}, UserData: r.userData})
	t.Cleanup(w.Close)
	return w
}

// verdictOn is PENDING while cloud-init is at work and nothing has failed.
func verdictOn(t *testing.T, seen Observation) report.Report {
	t.Helper()
	r := report.Report{Verdict: report.Pending}
	if cause := (verdict.Allowed{}).Weigh(&r, seen.Findings); cause != nil || seen.Finished {
		verdict.Conclude(&r, cause)
	}
	if text := r.Text() + strings.Join(r.LogTail, "\n"); strings.Contains(strings.ToLower(text), "builder") {
		t.Errorf("the builder's evidence is quoted:\n%s", text)
	}
	return r
}

func TestFaultsOnRecordedEvidence(t *testing.T) {
	t.Parallel()
	// These never come to rest in their first boot.
	restless := []string{"fails/script-hangs", "fails/script-reboots-midway", "healthy/reboot-at-the-end"}
	for _, f := range faulttest.All(t, "../../..") {
		for _, image := range []string{container.AL2023Like, container.Debian13} {
			if slices.Contains(restless, f.Name) {
				continue
			}
			t.Run(path.Base(f.Name)+"/"+image, func(t *testing.T) {
				r := verdictOn(t, recording{image: image, name: path.Base(f.Name), userData: f.UserData}.watch(t, nil).Observe(t.Context()))
				if want := map[bool]report.Verdict{true: report.Failure, false: report.Success}[len(f.AsItIs) > 0]; r.Verdict != want {
					t.Errorf("want %s, got\n%s", want, r.Text())
				}
				for _, word := range f.AsItIs {
					if !strings.Contains(r.Cause, word) {
						t.Errorf("the cause lacks %q:\n%s", word, r.Text())
					}
				}
			})
		}
	}
}

// unitStates has the ActiveState of each unit that is not inactive.
type unitStates map[string]string

type systemdWith struct {
	host.Systemd
	states unitStates
}

func (s systemdWith) Activity(_ context.Context, unit string) (host.Activity, error) {
	return host.Activity{State: cmp.Or(s.states[unit], "inactive")}, nil
}

func (u unitStates) inPlaceOfTheLog(t *testing.T) func(*host.Host) {
	t.Helper()
	return func(h *host.Host) {
		h.Systemd = systemdWith{h.Systemd, u}
		must(t, h.Remove(logFile))
	}
}

// restoreResult leaves the files of a boot that has ended, with these errors in each stage.
func restoreResult(t *testing.T, h host.Host, failures ...string) {
	t.Helper()
	entry, err := json.Marshal(stageStatus{Start: 2e9, Finished: 2e9 + 1, Errors: failures})
	must(t, err)
	status := fmt.Appendf(nil, `{"v1": {"init": %s, "modules-config": %[1]s, "modules-final": %[1]s}}`, entry)
	must(t, h.WriteFile(cloudDir+"/data/status.json", status, 0o600))
	must(t, h.WriteFile(resultFile, nil, 0o600))
}

func TestWithNoLogTheFinalUnitVouchesForTheResult(t *testing.T) {
	t.Parallel()
	evidence := recording{image: container.AL2023Like, name: "in-a-script"}
	for state, want := range map[string]report.Verdict{
		"activating": report.Pending,
		"inactive":   report.Pending,
		"active":     report.Success,
		// A stage that has recorded no error exits with 0.
		"failed": report.Failure,
	} {
		t.Run(state, func(t *testing.T) {
			w := evidence.watch(t, unitStates{"cloud-config.service": "active", finalUnit: state}.inPlaceOfTheLog(t))
			restoreResult(t, w.Host)
			if r := verdictOn(t, w.Observe(t.Context())); r.Verdict != want {
				t.Errorf("want %s, got\n%s", want, r.Text())
			}
		})
	}
}

func TestCloneInMidBoot(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		userData, stages, doing string
		units                   unitStates
	}{
		"in-a-boothook": {"#cloud-boothook\n#!/bin/sh\nsnapshot /srv/evidence\n", "network", "boothook part-001 was running",
			unitStates{"cloud-init.service": "activating"}},
		"in-a-script": {"#!/bin/sh\nsnapshot /srv/evidence\n", "network+ config+ final", "script part-001 was running",
			unitStates{"cloud-init.service": "active", "cloud-config.service": "active", finalUnit: "activating"}},
	} {
		evidence := recording{container.AL2023Like, name, []byte(c.userData), true}
		check := func(t *testing.T, w *Watcher) {
			seen := w.Observe(t.Context())
			var stages []string
			for _, stage := range seen.Stages {
				stages = append(stages, stage.Name+map[bool]string{true: "+"}[stage.Finished])
			}
			if r := verdictOn(t, seen); r.Verdict != report.Pending || strings.Join(stages, " ") != c.stages {
				t.Errorf("the stages are %q, want %q, in\n%s", stages, c.stages, r.Text())
			}
			if output := strings.Join(w.OutputTail(), "\n"); strings.Contains(output, "builder") {
				t.Errorf("the output is %q", output)
			}
		}
		t.Run(name, func(t *testing.T) {
			w := evidence.watch(t, nil)
			if check(t, w); w.Doing() != c.doing {
				t.Errorf("got %q, want %q", w.Doing(), c.doing)
			}
		})
		t.Run(name+" with no log", func(t *testing.T) {
			check(t, evidence.watch(t, c.units.inPlaceOfTheLog(t)))
		})
		for witness, change := range map[string]func(*host.Host){"the log": func(*host.Host) {}, "systemd": c.units.inPlaceOfTheLog(t)} {
			t.Run(name+" with a restored result, by "+witness, func(t *testing.T) {
				w := evidence.watch(t, change)
				check(t, w)
				restoreResult(t, w.Host, "the builder's error")
				check(t, w)
			})
		}
		t.Run(name+" before cloud-init starts", func(t *testing.T) {
			w := evidence.watch(t, func(h *host.Host) { must(t, os.RemoveAll(h.Path(runDir))) })
			if seen := w.Observe(t.Context()); len(seen.Stages)+len(seen.Findings)+len(w.OutputTail()) > 0 || seen.Finished {
				t.Errorf("got %+v and the output %q", seen, w.OutputTail())
			}
		})
	}
}

func TestPowerStateOnRecordedEvidence(t *testing.T) {
	t.Parallel()
	evidence := recording{image: container.AL2023Like, name: "power-state", userData: []byte("#cloud-config\npower_state: {mode: reboot}\n")}
	t.Run("cancelled", func(t *testing.T) {
		if r := verdictOn(t, evidence.watch(t, nil).Observe(t.Context())); r.Rule != "power-state-cancelled" {
			t.Error(r.Text())
		}
	})
	for command, pending := range map[string]bool{"python3\x00/usr/bin/cloud-init": true, "nginx": false} {
		t.Run("its process is "+path.Base(command), func(t *testing.T) {
			w := evidence.watch(t, func(h *host.Host) { must(t, h.WriteFile("/run/cloud-init-selinux-reboot", nil, 0o600)) })
			w.readLog()
			must(t, w.Host.WriteFile("/proc/"+strconv.Itoa(w.history.thisBoot.power.helper)+"/cmdline", []byte(command), 0o600))
			if seen := w.Observe(t.Context()); seen.RebootPending != pending {
				t.Errorf("got %+v", seen)
			}
		})
	}
}
