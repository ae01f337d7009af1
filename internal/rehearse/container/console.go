package container

import (
	"strings"
	"sync"
)

const consoleLimit = 4 << 20

// A console keeps at least the last consoleLimit bytes written to it.
type console struct {
	mu   sync.Mutex
	text []byte
}

func (c *console) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.text = append(c.text, p...)
	if len(c.text) > 2*consoleLimit {
		c.text = append(c.text[:0], c.text[len(c.text)-consoleLimit:]...)
	}
	return len(p), nil
}

func (c *console) String() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return strings.ReplaceAll(string(c.text), "\r\n", "\n")
}
