package oracle

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

// Nodeadm gives the merged NodeConfig as JSON, or nodeadm's log if config check
// refuses it. It is read from a file, so it cannot be gzip or base64 as a whole.
// The test is skipped if nodeadm is not installed.
func Nodeadm(tb testing.TB, userData []byte) (json []byte, err error) {
	tb.Helper()
	program, source := find(tb), filepath.Join(tb.TempDir(), "user-data")
	if err := os.WriteFile(source, userData, 0o600); err != nil {
		tb.Fatal(err)
	}
	nowhere := closedEndpoint(tb)
	var output []byte
	for _, action := range []string{"check", "dump"} {
		var log bytes.Buffer
		cmd := exec.CommandContext(tb.Context(), program, "config", action, "-c", "file://"+source)
		cmd.Env, cmd.Stderr = []string{"AWS_EC2_METADATA_SERVICE_ENDPOINT=" + nowhere, "AWS_ENDPOINT_URL=" + nowhere}, &log
		if output, err = cmd.Output(); err != nil {
			return nil, fmt.Errorf("nodeadm config %s: %w\n%s%s", action, err, output, &log)
		}
	}
	dumped, findings := yamlx.Parse(output, yamlx.InFile("nodeadm's dump"))
	if dumped == nil {
		tb.Fatalf("%s%s", findings, output)
	}
	return dumped.JSON(), nil
}

func find(tb testing.TB) string {
	tb.Helper()
	cache := os.Getenv("XDG_CACHE_HOME")
	if home, err := os.UserHomeDir(); cache == "" && err == nil {
		cache = filepath.Join(home, ".cache")
	}
	program := filepath.Join(cache, "liftoff", "tools", "nodeadm", "bin", "nodeadm")
	if _, err := os.Stat(program); err != nil {
		guesttest.Skip(tb, "nodeadm is not installed: run scripts/install-tools.sh")
	}
	return program
}

// closedEndpoint is a loopback URL on which nothing listens.
func closedEndpoint(tb testing.TB) string {
	tb.Helper()
	listener, err := new(net.ListenConfig).Listen(tb.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		tb.Fatal(err)
	}
	defer listener.Close()
	return "http://" + listener.Addr().String()
}
