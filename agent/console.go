//go:build linux

package agent

import (
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/liftoff/liftoff/internal/instance/host"
)

// console is the serial console, which a machine need not have.
type console struct{ host host.Host }

func (c console) Write(text []byte) (int, error) {
	c.show(string(text))
	return len(text), nil
}

func (c console) show(text string) {
	const limit = time.Second
	device, err := os.OpenFile(c.host.Path("/dev/console"), os.O_WRONLY|os.O_APPEND|syscall.O_NOCTTY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return
	}
	defer device.Close()
	_ = device.SetWriteDeadline(time.Now().Add(limit))
	var prefixed strings.Builder
	for line := range strings.Lines(text) {
		prefixed.WriteString("liftoff: " + line)
	}
	_, _ = device.WriteString("\n" + prefixed.String())
}
