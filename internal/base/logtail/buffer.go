package logtail

import "sync"

// Buffer keeps the last Limit bytes that are written to it. It is safe for concurrent use.
type Buffer struct {
	Limit int

	lock sync.Mutex
	text []byte
}

func (b *Buffer) Write(p []byte) (int, error) {
	b.lock.Lock()
	defer b.lock.Unlock()
	b.text = append(b.text, p...)
	b.text = b.text[max(len(b.text)-b.Limit, 0):]
	return len(p), nil
}

func (b *Buffer) String() string {
	b.lock.Lock()
	defer b.lock.Unlock()
	return string(b.text)
}
