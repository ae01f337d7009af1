package container_test

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

func TestCommandRunsInAThrowawayView(t *testing.T) {
	t.Setenv("AWS_SECRET_ACCESS_KEY", "of-the-host")
	guesttest.EachImage(t, func(t *testing.T, image container.Image) {
		cmd := guesttest.Command(t, image, "python3", "-c", `
import cloudinit, os, socket, sys
open("/left-behind", "w").close()
print(sys.stdin.read(), socket.if_nameindex(), os.getenv("AWS_SECRET_ACCESS_KEY"), open("/etc/debian_version").read()[:2])`)
		cmd.Stdin = strings.NewReader("안녕")
		out, err := cmd.CombinedOutput()
		want := "안녕 [(1, 'lo')] None " + strings.TrimPrefix(image.Name, "debian:") + "\n"
		if err != nil || string(out) != want {
			t.Errorf("got %q, %v; want %q", out, err, want)
		}
		if _, err := os.Stat(filepath.Join(image.Root, "left-behind")); err == nil {
			t.Error("the command changed the image")
		}
	})
}

func TestUnknownImageNamesTheChoices(t *testing.T) {
	_, err := container.LoadImage(t.Context(), "debian:9", io.Discard)
	if err == nil || !strings.Contains(err.Error(), "debian:12, debian:13, al2023-like, eks-like") {
		t.Errorf("got %v", err)
	}
}
