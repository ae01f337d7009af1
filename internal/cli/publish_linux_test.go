package cli

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/author/lock"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
)

// publishDesk is a working folder, with an account whose bucket is in another region than the user's.
type publishDesk struct {
	*testing.T

	cloud  *fakeaws.Cloud
	bucket *fakeaws.Bucket
}

func (d publishDesk) write(name string, data []byte) {
	d.Helper()
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		d.Fatal(err)
	}
	if err := os.WriteFile(name, data, 0o600); err != nil {
		d.Fatal(err)
	}
}

func (d publishDesk) logIn(action string) {
	keys := d.cloud.CreateUser("dev", fakeaws.Permission{Action: action})
	d.Setenv("AWS_ACCESS_KEY_ID", keys.AccessKeyID)
	d.Setenv("AWS_SECRET_ACCESS_KEY", keys.SecretAccessKey)
}

func (d publishDesk) want(args string, status int, words ...string) {
	d.Helper()
	var out bytes.Buffer
	root := Commands()
	root.SetArgs(strings.Fields(args))
	root.SetOut(&out)
	root.SetErr(&out)
	if got := exitStatus(root.ExecuteContextC(d.Context())); got != status {
		d.Errorf("%s: status %d:\n%s", args, got, &out)
	}
	for _, word := range words {
		if !strings.Contains(out.String(), word) {
			d.Errorf("%s: the output lacks %q:\n%s", args, word, &out)
		}
	}
}

// smallAgent passes for liftoff, and is quick to pack.
func (d publishDesk) smallAgent() []byte {
	d.write("src/go.mod", []byte("module github.com/liftoff/liftoff\n"))
	d.write("src/cmd/liftoff/main.go", []byte("package main\nfunc main() {}\n"))
	build := exec.CommandContext(d.Context(), "go", "build", "-C", "src", "-buildvcs=false", "-ldflags=-s -w", "./cmd/liftoff")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	out, _ := build.CombinedOutput()
	program, err := os.ReadFile("src/liftoff")
	if err != nil {
		d.Fatalf("%v\n%s", err, out)
	}
	return program
}

func forMachine(program []byte, machine elf.Machine) []byte {
	const offset = 18
	program = bytes.Clone(program)
	binary.LittleEndian.PutUint16(program[offset:], uint16(machine))
	return program
}

func TestPublish(t *testing.T) {
	t.Chdir(t.TempDir())
	d := publishDesk{T: t, cloud: fakeaws.New(fakeaws.Config{})}
	d.bucket = d.cloud.CreateBucket("tools")
	server := httptest.NewServer(d.cloud)
	defer server.Close()
	program := d.smallAgent()
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": server.URL, "AWS_EC2_METADATA_SERVICE_ENDPOINT": server.URL, "AWS_REGION": "us-west-2", "AWS_PROFILE": "", "AWS_SESSION_TOKEN": "",
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull, "XDG_CACHE_HOME": t.TempDir(),
	} {
		t.Setenv(name, value)
	}
	const publish = "publish s3://tools/v1/ --agents dist"
	d.write("web/web.yaml", []byte("version: 1\nagent: locked\nsignal: {stack: a, resource: B}\n"))
	d.write("web/install.sh", []byte("#!/bin/sh\ntrue\n"))
	d.want("build web/web.yaml", 1, "web.yaml:2", "liftoff publish", "invalid-lock")

	d.want("publish tools", 2, "s3://BUCKET/PREFIX")
	d.want("publish s3://tools --agents web", 1, "there is no liftoff-linux-amd64 or liftoff-linux-arm64 in web")
	shell, _ := os.ReadFile("/bin/sh")
	for cause, data := range map[string][]byte{
		"cut short": forMachine(program[:len(program)/2], elf.EM_X86_64), "not a program": []byte("#!/bin/sh"),
		"another architecture": forMachine(program, elf.EM_AARCH64), "not liftoff": forMachine(shell, elf.EM_X86_64),
	} {
		d.write("dist/liftoff-linux-amd64", data)
		d.want(publish, 1, cause)
	}

	d.write("dist/liftoff-linux-amd64", forMachine(program, elf.EM_X86_64))
	d.logIn("s3:GetObject")
	d.want(publish, 1, "packing", "needs s3:PutObject")
	if _, err := os.Stat(lock.Name); err == nil {
		t.Error("a lock names what was not uploaded")
	}
	d.logIn("s3:*Object")
	d.cloud.Inject(fakeaws.Fault{Kind: fakeaws.ServerError, Service: fakeaws.S3, Times: 1})
	d.want(publish, 0, "uploaded s3://tools/v1/liftoff-amd64-", "an arm64 instance would fail")
	d.write("dist/liftoff-linux-arm64", forMachine(program, elf.EM_AARCH64))
	d.want(publish, 0, "already there: s3://tools/v1/liftoff-amd64-", "uploaded s3://tools/v1/liftoff-arm64-", "changes the user data")

	text, _ := os.ReadFile(lock.Name)
	locked, findings := lock.Parse(lock.Name, text)
	if locked == nil {
		t.Fatal(findings)
	}
	key := strings.TrimPrefix(locked.ARM64.URL, "s3://tools/")
	object := d.bucket.Objects()[key]
	if plan.Digest(object) != locked.ARM64.SHA256 {
		t.Errorf("the object is not what %s says", text)
	}
	d.bucket.Put(key, make([]byte, len(object)))
	d.want(publish, 0, "uploaded "+locked.ARM64.URL)

	d.want("build web/web.yaml", 0, "url_x86_64='"+locked.AMD64.URL, "sum_aarch64='"+locked.ARM64.SHA256, `{"version":1,`)
	d.want("build web/install.sh --agent locked", 0, locked.AMD64.URL)
	d.want("lint web/web.yaml", 0)
	d.want("iam web/web.yaml", 0, key)
	d.want("build web/install.sh --agent locked --lock absent", 1, "cannot read the lock")
	d.want(publish+" --lock web/web.yaml", 2, "not a lock")
	if err := os.Remove("dist/liftoff-linux-arm64"); err != nil {
		t.Fatal(err)
	}
	d.want(publish, 1, "has an agent for arm64")
}
