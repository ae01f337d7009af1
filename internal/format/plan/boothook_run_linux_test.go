package plan

import (
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
)

// bench runs a boothook on an image with no agent. Each path that the boothook
// uses is moved under root, where sleep only moves the clock on.
type bench struct {
	*fakeaws.Cloud
	t        *testing.T
	root     string
	url      string
	stack    *fakeaws.Stack
	instance *fakeaws.Instance
	// shell and curl are the programs under test.
	shell, curl string
	noExec      bool
	env         []string
}

// stockTools, with curl and sleep, are all that the boothook may expect of an image.
var stockTools = strings.Fields("base64 cat chmod cut date find grep mkdir od rm sed sha256sum sync tee timeout tr uname")

func newBench(t *testing.T, instance fakeaws.InstanceConfig) *bench {
	t.Helper()
	needProgram(t, "curl")
	b := &bench{Cloud: fakeaws.New(fakeaws.Config{}), t: t, root: t.TempDir(), shell: "sh"}
	b.curl, _ = exec.LookPath("curl")
	b.stack = b.CreateStack(fakeaws.StackConfig{Name: "web", Resources: []fakeaws.Resource{{LogicalID: "WebGroup"}}})
	instance.Stack = b.stack
	b.instance = b.Launch(instance)
	server := httptest.NewServer(b.instance)
	t.Cleanup(server.Close)
	b.url = server.URL
	b.write("tools/sleep", "#!/bin/sh\ncd "+b.root+"\necho $1 >>pauses\nread now <proc/uptime\necho $((now + $1)) >proc/uptime\n")
	for _, name := range stockTools {
		program, err := exec.LookPath(name)
		b.must(err)
		b.must(os.Symlink(program, b.path("tools/"+name)))
	}
	b.write("proc/uptime", "0\n")
	b.write("dev/console", "")
	b.write("usr/bin/.keep", "")
	b.write("run/cloud-init/.instance-id", b.instance.ID())
	return b
}

// recordCommands has every program add its arguments to the file "commands".
func (b *bench) recordCommands() {
	for _, name := range stockTools {
		program, _ := exec.LookPath(name)
		b.must(os.Remove(b.path("tools/" + name)))
		b.record(name, program)
	}
}

func (b *bench) record(name, program string) {
	b.write("tools/"+name, "#!/bin/sh\necho \"$*\" >>"+b.path("commands")+"\nexec "+program+" \"$@\"\n")
}

func (b *bench) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

// path takes ID for the instance's id.
func (b *bench) path(name string) string {
	return filepath.Join(b.root, strings.ReplaceAll(name, "ID", b.instance.ID()))
}

func (b *bench) write(name, text string) {
	b.t.Helper()
	b.must(os.MkdirAll(filepath.Dir(b.path(name)), 0o755))
	b.must(os.WriteFile(b.path(name), []byte(text), 0o755))
}

func (b *bench) age(name string, by time.Duration) {
	b.t.Helper()
	b.must(os.Chtimes(b.path(name), time.Time{}, time.Now().Add(-by)))
}

func (b *bench) read(name string) string {
	text, _ := os.ReadFile(b.path(name))
	return strings.TrimSpace(string(text))
}

func (b *bench) has(name string) bool {
	_, err := os.Stat(b.path(name))
	return err == nil
}

func (b *bench) slept() time.Duration {
	seconds, _ := strconv.Atoi(b.read("proc/uptime"))
	return time.Duration(seconds) * time.Second
}

// boot reports whether the boothook succeeded.
func (b *bench) boot(p Plan) bool {
	b.t.Helper()
	body, err := p.Boothook()
	b.must(err)
	script := string(body)
	for _, path := range []string{"/var/", "/etc/", "/run/", "/usr/", "/proc/", "/dev/console"} {
		script = strings.ReplaceAll(script, path, b.root+path)
	}
	b.write("boothook", script)
	if b.noExec {
		b.must(os.Chmod(b.path("boothook"), 0o644))
	}
	b.record("curl", b.curl)
	cmd := exec.CommandContext(b.t.Context(), b.shell, b.path("boothook"))
	cmd.Env = append(fakeaws.Env(b.url), "INSTANCE_ID="+b.instance.ID(), "PATH="+b.path("tools"))
	cmd.Env = append(cmd.Env, b.env...)
	out, err := cmd.CombinedOutput()
	if b.t.Logf("%s", out); strings.Contains(string(out), "not found") {
		b.t.Error("the boothook wants a program that is not on the list")
	}
	return err == nil
}

const (
	stateFolder = "var/lib/liftoff/instances/ID/"
	spareFolder = "etc/liftoff/instances/ID/"
	semaphore   = "var/lib/cloud/instances/ID/sem/config_seed_random"
)

func TestBoothookActsOnlyOnANewInstance(t *testing.T) {
	for files, acts := range map[string]bool{
		"": true,
		"var/lib/cloud/instances/ID/sem/consume_data":         true,
		"var/lib/cloud/instances/i-builder/sem/config_runcmd": true,
		semaphore: false,
		semaphore + " " + stateFolder + "journal.json": true,
		semaphore + " " + spareFolder + "journal.json": true,
		stateFolder + "settled":                        false,
		spareFolder + "settled":                        false,
		stateFolder + "boothook-failure":               false,
		spareFolder + "boothook-failure":               false,
	} {
		b := newBench(t, fakeaws.InstanceConfig{})
		for name := range strings.FieldsSeq(files) {
			b.write(name, "")
		}
		if ok := b.boot(boothookVariants()["stack"]); ok == acts || (len(b.stack.Signals()) == 1) != acts {
			t.Errorf("with %q: succeeded is %v, and the stack got %+v", files, ok, b.stack.Signals())
		}
		if (acts || files == semaphore) && (!b.has(stateFolder+"settled") || !b.has(spareFolder+"settled")) {
			t.Errorf("with %q, it is not settled in both folders", files)
		}
	}
}

func TestBoothookRunByBootcmdIgnoresThisBootsModules(t *testing.T) {
	for age, acts := range map[time.Duration]bool{time.Hour: false, -time.Second: true} {
		b := newBench(t, fakeaws.InstanceConfig{})
		b.noExec = true
		b.write(semaphore, "")
		b.age(semaphore, age)
		p := boothookVariants()["download"]
		p.Agent.URL.Text = b.url + "/missing"
		if b.boot(p); (len(b.stack.Signals()) == 1) != acts {
			t.Errorf("at the age of %s the stack got %+v", age, b.stack.Signals())
		}
	}
}

func TestBoothookRecordsWhereItCan(t *testing.T) {
	for blocked, open := range map[string]string{"var/lib/liftoff": spareFolder, "etc/liftoff": stateFolder} {
		b := newBench(t, fakeaws.InstanceConfig{})
		b.write(blocked, "a file, which stops even root")
		b.boot(boothookVariants()["stack"])
		if !strings.Contains(b.read(open+"boothook-failure"), "no liftoff agent") || !b.has(open+"settled") || len(b.stack.Signals()) != 1 {
			t.Errorf("without %s: recorded %q, sent %+v", blocked, b.read(open+"boothook-failure"), b.stack.Signals())
		}
	}
}
