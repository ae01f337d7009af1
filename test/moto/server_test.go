package moto

import (
	"bufio"
	"cmp"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

const region = "eu-west-1"

// server is a moto on loopback.
type server struct {
	url, bin string
	env      []string
}

func startMoto(t *testing.T) server {
	t.Helper()
	home, _ := os.UserHomeDir()
	bin := filepath.Join(cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(home, ".cache")), "liftoff", "tools", "moto", "bin")
	if _, err := os.Stat(filepath.Join(bin, "moto_server")); err != nil {
		guesttest.Skip(t, "moto is not installed: run scripts/install-tools.sh with micromamba on the PATH")
	}
	s := server{bin: bin, env: []string{
		"HOME=" + t.TempDir(), "AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test", "AWS_DEFAULT_REGION=" + region,
		"AWS_EC2_METADATA_SERVICE_ENDPOINT=http://127.0.0.1:1",
	}}
	cmd := exec.CommandContext(t.Context(), filepath.Join(bin, "moto_server"), "--host", "127.0.0.1", "--port", "0")
	cmd.Env = s.env
	log, err := cmd.StderrPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // The end of the test's context has killed it.
	defer time.AfterFunc(2*time.Minute, func() { _ = cmd.Process.Kill() }).Stop()

	var said strings.Builder
	for lines := bufio.NewScanner(log); s.url == "" && lines.Scan(); {
		said.WriteString(lines.Text() + "\n")
		s.url = regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(lines.Text())
	}
	if s.url == "" {
		t.Fatalf("moto did not start:\n%s", &said)
	}
	go func() { _, _ = io.Copy(io.Discard, log) }()
	s.env = append(s.env, "AWS_ENDPOINT_URL="+s.url)
	return s
}

// boto runs Python with boto3, so that AWS's own client is on the other side of each test.
func (s server) boto(t *testing.T, program string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), filepath.Join(s.bin, "python"), "-X", "utf8", "-c", "from boto3 import client\n"+program)
	cmd.Env, cmd.Stderr = s.env, &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, &stderr)
	}
	return strings.TrimSpace(string(out))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
