//go:build linux

package supervise

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/liftoff/liftoff/internal/base/logtail"
	"github.com/liftoff/liftoff/internal/base/redact"
)

// relay passes a command's output on as it comes, and remembers its end.
type relay struct {
	streams []stream
	copying sync.WaitGroup
	end     logtail.Buffer
}

type stream struct {
	reader, writer *os.File
	destination    io.Writer
}

func relayOutput(cmd *exec.Cmd, stdout, stderr *os.File) (*relay, error) {
	destinations := []io.Writer{stdout, stderr}
	if sameFile(stdout, stderr) {
		// One pipe keeps the two streams in the order in which they were written.
		destinations = destinations[:1]
	}
	return relayTo(cmd, destinations...)
}

// relayTo takes a destination for each stream, or one for both.
func relayTo(cmd *exec.Cmd, destinations ...io.Writer) (*relay, error) {
	r := &relay{end: logtail.Buffer{Limit: logtail.Window}}
	for _, destination := range destinations {
		reader, writer, err := os.Pipe()
		if err != nil {
			return nil, err
		}
		r.streams = append(r.streams, stream{reader, writer, destination})
	}
	cmd.Stdout, cmd.Stderr = r.streams[0].writer, r.streams[len(r.streams)-1].writer
	return r, nil
}

func sameFile(a, b *os.File) bool {
	first, errFirst := a.Stat()
	second, errSecond := b.Stat()
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}

func (r *relay) started() {
	for _, s := range r.streams {
		s.writer.Close()
		r.copying.Go(func() { r.copy(s) })
	}
}

func (r *relay) copy(s stream) {
	tee := io.MultiWriter(&r.end, unfailing{s.destination})
	if _, err := io.Copy(tee, s.reader); !errors.Is(err, os.ErrDeadlineExceeded) {
		return
	}
	// The command has ended, so all that it wrote is in the pipe.
	_ = s.reader.SetReadDeadline(time.Time{})
	fd := int(s.reader.Fd())
	unread, _ := unix.IoctlGetInt(fd, unix.TIOCINQ)
	_, _ = io.CopyN(tee, s.reader, int64(unread))

	// A daemon that still holds the pipe would die of SIGPIPE once this process is gone.
	pipe := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
	if _, _ = unix.Poll(pipe, 0); pipe[0].Revents != unix.POLLHUP {
		heir := exec.Command("cat")
		heir.Stdin = s.reader
		if file, outlasts := s.destination.(*os.File); outlasts {
			heir.Stdout = file
		}
		if heir.Start() == nil {
			go heir.Wait() //nolint:errcheck // It only must not stay a zombie.
		}
	}
}

// finish returns the last lines, without waiting for what the command left behind.
func (r *relay) finish() []string {
	for _, s := range r.streams {
		_ = s.reader.SetReadDeadline(time.Now())
	}
	r.copying.Wait()
	for _, s := range r.streams {
		s.reader.Close()
	}
	return logtail.Lines(redact.URLs(r.end.String()))
}

// unfailing hides errors: the command must not die because nobody reads its output.
type unfailing struct{ io.Writer }

func (u unfailing) Write(p []byte) (int, error) {
	_, _ = u.Writer.Write(p)
	return len(p), nil
}
