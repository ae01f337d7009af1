package boot

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/instance/delivery"
	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

const (
	repo = "../.."
	// signalsWeb aims a spec, or an image's defaults, at the stack of a launch.
	signalsWeb = "signal: {stack: web, resource: WebGroup, timeout: 90s}\n"
)

// launch describes an instance of the stack "web", whose WebGroup waits for it.
type launch struct {
	userData []byte
	// defaults is the image's /etc/liftoff/agent.yaml.
	defaults string
	// noAgent leaves the agent out of the image.
	noAgent bool
	// guest and instance have whatever else the test needs.
	guest    container.Config
	instance fakeaws.InstanceConfig
	// account is where to launch, if the test has prepared one.
	account *account
}

type account struct {
	cloud *fakeaws.Cloud
	stack *fakeaws.Stack
}

func newAccount() *account {
	cloud := fakeaws.New(fakeaws.Config{})
	return &account{cloud, cloud.CreateStack(fakeaws.StackConfig{Name: "web", Resources: []fakeaws.Resource{{LogicalID: "WebGroup"}}})}
}

type machine struct {
	*container.Guest
	*account
	t *testing.T
}

// onBoth runs a test on each Debian, beside other tests.
func onBoth(t *testing.T, test func(t *testing.T, image container.Image)) {
	t.Helper()
	t.Parallel()
	guesttest.EachImage(t, test)
}

// inAccount launches the instance, in a new account unless the test has prepared one.
func (l launch) inAccount() (*account, *fakeaws.Instance) {
	if l.account == nil {
		l.account = newAccount()
	}
	l.instance.Stack, l.instance.UserData = l.account.stack, l.userData
	return l.account, l.account.cloud.Launch(l.instance)
}

// files are what the launch puts on the disk.
func (l launch) files() map[string]container.File {
	files := map[string]container.File{}
	maps.Copy(files, l.guest.Files)
	if l.defaults != "" {
		files["/etc/liftoff/agent.yaml"] = container.File{Data: []byte(l.defaults)}
	}
	return files
}

func (l launch) boot(t *testing.T, image container.Image) machine {
	t.Helper()
	account, instance := l.inAccount()
	config := l.guest
	config.Image, config.Instance, config.Files = image, instance, l.files()
	binary := guesttest.Binary(t)
	config.Prepare = func(root string) error {
		if !l.noAgent {
			if _, err := liftoff(t, binary, "install", "--root", root); err != nil {
				return err
			}
		}
		if l.guest.Prepare != nil {
			return l.guest.Prepare(root)
		}
		return nil
	}
	return machine{guesttest.Boot(t, config), account, t}
}

// liftoff runs the binary on the host, where no AWS answers.
func liftoff(t *testing.T, binary string, args ...string) ([]byte, error) {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), binary, args...)
	cmd.Env, cmd.Stderr = fakeaws.Env("http://127.0.0.1:1"), &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("liftoff %s: %w\n%s", args[0], err, &stderr)
	}
	return out, err
}

func build(t *testing.T, args ...string) []byte {
	t.Helper()
	userData, err := liftoff(t, guesttest.Binary(t), append([]string{"build"}, args...)...)
	if err != nil {
		t.Fatal(err)
	}
	return userData
}

// buildSpec builds a spec, given without its version line.
func buildSpec(t *testing.T, spec string) []byte {
	t.Helper()
	file := filepath.Join(t.TempDir(), "liftoff.yaml")
	if err := os.WriteFile(file, []byte("version: 1\n"+spec), 0o600); err != nil {
		t.Fatal(err)
	}
	return build(t, file)
}

func fault(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(repo, "testdata/faults", name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func (m machine) sh(script string) string {
	m.t.Helper()
	return guesttest.Shell(m.t, m.Guest, script)
}

func (m machine) must(err error) {
	m.t.Helper()
	if err != nil {
		m.t.Fatal(err)
	}
}

// settle waits until the agent has nothing left to do, through any reboot.
func (m machine) settle() {
	m.t.Helper()
	const idle = `until systemctl show -p SubState -p StatusText liftoff liftoff-resume | grep -qxF -e SubState=exited -e 'StatusText=` + delivery.Watching + `'; do sleep 0.1; done`
	ctx := guesttest.Context(m.t)
	for ctx.Err() == nil {
		if result, err := m.Exec(ctx, "sh", "-c", idle); err == nil && result.ExitCode == 0 {
			return
		}
		time.Sleep(100 * time.Millisecond)
	}
	m.t.Fatal("the agent is still at work")
}

// status is what liftoff status --json says once the agent has settled.
func (m machine) status() report.Report {
	m.t.Helper()
	for {
		m.settle()
		result, err := m.Exec(guesttest.Context(m.t), "liftoff", "status", "--json")
		var r report.Report
		if err != nil || json.Unmarshal([]byte(result.Stdout), &r) != nil || r.Instance == "" {
			// The guest went down in between.
			continue
		}
		if want := map[report.Verdict]int{report.Success: 0, report.Failure: 1, report.Pending: 3}[r.Verdict]; result.ExitCode != want {
			m.t.Errorf("status exits %d for %s, want %d", result.ExitCode, r.Verdict, want)
		}
		return r
	}
}

// wantSignal checks that the stack has heard exactly one signal.
func (m machine) wantSignal(verdict report.Verdict) {
	m.t.Helper()
	signals := m.stack.Signals()
	if len(signals) != 1 || signals[0].Status != string(verdict) || signals[0].UniqueID != m.Instance().ID() {
		m.t.Errorf("the stack got %+v, want one %s from %s", signals, verdict, m.Instance().ID())
	}
}

// wantVerdict checks the one signal, and that the cause has each of the words.
func (m machine) wantVerdict(verdict report.Verdict, words ...string) report.Report {
	m.t.Helper()
	_, err := m.stack.WaitSignals(guesttest.Context(m.t), 1)
	m.must(err)
	r := m.status()
	m.wantSignal(verdict)
	if r.Verdict != verdict {
		m.t.Errorf("want %s, got\n%s", verdict, r.Text())
	}
	for _, word := range words {
		if !strings.Contains(r.Cause, word) {
			m.t.Errorf("the cause lacks %q:\n%s", word, r.Text())
		}
	}
	m.t.Log(r.Verdict, r.Cause, r.Notes)
	return r
}

func (m machine) wantFile(name, content string) {
	m.t.Helper()
	if got, err := m.ReadFile(name); err != nil || string(got) != content {
		m.t.Errorf("%s = %q, %v; want %q", name, got, err, content)
	}
}

// restart boots the disk again as the same instance.
func (m machine) restart() {
	m.t.Helper()
	m.must(m.Shutdown(guesttest.Context(m.t)))
	m.must(m.Start(guesttest.Context(m.t)))
}

// clone boots the disk as a new instance, as if that had been launched from an
// image of this one. Of l.guest only Files and Prepare count. m's account keeps
// what it has heard, and its guest is the clone from then on.
func (m machine) clone(l launch) machine {
	m.t.Helper()
	m.stop()
	return m.startClone(l)
}

// startClone is clone for a machine that is already off.
func (m machine) startClone(l launch) machine {
	m.t.Helper()
	for name, file := range l.files() {
		m.must(m.WriteFile(name, file))
	}
	if l.guest.Prepare != nil {
		m.must(l.guest.Prepare(m.Root()))
	}
	// Every account numbers its instances alike.
	l.instance.ID = cmp.Or(l.instance.ID, fmt.Sprintf("i-0c10e%012x", m.Boots()))
	account, instance := l.inAccount()
	m.must(m.StartAs(guesttest.Context(m.t), instance))
	return machine{m.Guest, account, m.t}
}

// stop lets cloud-init end, and shuts the guest down.
func (m machine) stop() {
	m.t.Helper()
	ctx := guesttest.Context(m.t)
	// A cloud-init that hangs is given up on, and a guest that is off needs no wait.
	const ended = `until jobs=$(systemctl list-jobs) && ! echo "$jobs" | grep -q ' cloud-'; do sleep 0.1; done`
	_, _ = m.Exec(ctx, "timeout", "30", "sh", "-c", ended)
	m.must(m.Shutdown(ctx))
}

// bootCopy is like clone, but boots a copy of a stopped machine's disk, so that one
// builder serves many tests. Of l.guest nothing counts.
func (l launch) bootCopy(t *testing.T, image container.Image, builder machine) machine {
	t.Helper()
	l.noAgent, l.instance.ID = true, "i-0c10e00000000c0b1"
	l.guest = container.Config{Prepare: func(root string) error {
		if err := builder.copyDisk(root); err != nil {
			return err
		}
		if _, err := os.Stat(filepath.Join(root, "var/lib/cloud/instances", builder.Instance().ID())); err != nil {
			return fmt.Errorf("the copy lacks the builder's state: %w", err)
		}
		return os.WriteFile(filepath.Join(root, "etc/liftoff/agent.yaml"), []byte(l.defaults), 0o644)
	}}
	return l.boot(t, image)
}

// copyDisk repeats the machine's changes on a new disk of the same image.
func (m machine) copyDisk(root string) error {
	disk, err := os.OpenRoot(root)
	if err != nil {
		return err
	}
	defer disk.Close()
	var changed strings.Builder
	err = fs.WalkDir(os.DirFS(m.Changes()), ".", func(name string, entry fs.DirEntry, err error) error {
		// A character device is the overlay's note of a removal.
		if err != nil || entry.Type()&fs.ModeCharDevice != 0 {
			return err
		}
		changed.WriteString("./" + name + "\x00")
		if !entry.IsDir() {
			return nil
		}
		before, _ := fs.ReadDir(disk.FS(), name) // The folder may be new.
		for _, file := range before {
			if _, gone := os.Lstat(filepath.Join(m.Root(), name, file.Name())); gone != nil {
				err = errors.Join(err, disk.RemoveAll(filepath.Join(name, file.Name())))
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	const script = `tar --create --format=posix --numeric-owner --no-recursion --null --files-from=- | env --chdir="$1" tar --extract`
	tar := exec.CommandContext(m.t.Context(), "bash", "-o", "pipefail", "-c", script, "bash", root)
	tar.Dir, tar.Stdin = m.Changes(), strings.NewReader(changed.String())
	if out, err := tar.CombinedOutput(); err != nil {
		return fmt.Errorf("copying the disk: %w: %s", err, out)
	}
	return nil
}
