package drift

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"os"
	"runtime"
	"sync/atomic"

	securejoin "github.com/cyphar/filepath-securejoin"
	"golang.org/x/sys/unix"

	"github.com/liftoff/liftoff/internal/instance/host"
)

// The types of file.
const (
	typeFile    = "file"
	typeFolder  = "folder"
	typeLink    = "link"
	typeSpecial = "special file"
)

const outOfTime = "there was no time left to read it"

// readFiles fills in the state of each subject that is a file. It returns when ctx
// ends, even if a read hangs, as one on a lost network mount does.
func readFiles(ctx context.Context, h host.Host, salt string, subjects []subject, states []state) {
	type result struct {
		index int
		state *state
	}
	var files []int
	for i, s := range subjects {
		if s.Kind == kindFile {
			files, states[i].Unread = append(files, i), outOfTime
		}
	}
	if len(files) == 0 {
		return
	}
	const maxReaders, bufferSize = 8, 64 << 10
	var next, finished atomic.Int64
	results, done := make(chan result, len(files)), make(chan struct{})
	for range min(runtime.GOMAXPROCS(0), maxReaders, len(files)) {
		go func() {
			r := fileReader{host: h, salt: salt, buffer: make([]byte, bufferSize)}
			for n := int(next.Add(1)) - 1; n < len(files) && ctx.Err() == nil; n = int(next.Add(1)) - 1 {
				results <- result{files[n], new(r.read(ctx, subjects[files[n]]))}
				if int(finished.Add(1)) == len(files) {
					close(done)
				}
			}
		}()
	}
	select {
	case <-done:
	case <-ctx.Done():
	}
	for range len(results) {
		r := <-results
		states[r.index] = *r.state
	}
}

// fileReader makes the system calls itself: os.File doubles their number for a small file.
type fileReader struct {
	host   host.Host
	salt   string
	buffer []byte
}

func (r fileReader) read(ctx context.Context, s subject) state {
	found, err := r.look(ctx, s)
	switch {
	case isAbsence(err):
		return state{Absent: true}
	case err != nil && ctx.Err() != nil:
		return state{Unread: outOfTime}
	case err != nil:
		return state{Unread: "it could not be read: " + err.Error()}
	}
	return found
}

func isAbsence(err error) bool { return errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) }

func (r fileReader) look(ctx context.Context, s subject) (found state, err error) {
	name := r.host.Path(s.Name)
	var info unix.Stat_t
	if err := unix.Lstat(name, &info); err != nil {
		return found, err
	}
	if info.Mode&unix.S_IFMT == unix.S_IFLNK {
		if found.Link, err = os.Readlink(name); err != nil || s.OnlyLink {
			return state{Link: found.Link, Type: typeLink}, err
		}
		// write_files writes through a link.
		if name, err = securejoin.SecureJoin(r.host.Root, s.Name); err == nil {
			err = unix.Lstat(name, &info)
		}
		if err != nil {
			return state{Link: found.Link, Type: typeLink}, nil //nolint:nilerr // It leads nowhere, which is a state.
		}
	}
	found.Mode, found.UID, found.GID = info.Mode&^unix.S_IFMT, int(info.Uid), int(info.Gid)
	switch info.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		found.Type = typeFile
		found.Digest, err = r.digest(ctx, name)
	case unix.S_IFDIR:
		found.Type = typeFolder
	default:
		// Opening a device or a pipe may act on it, or never return.
		found.Type = typeSpecial
	}
	return found, err
}

func (r fileReader) digest(ctx context.Context, name string) (string, error) {
	const flags = unix.O_RDONLY | unix.O_CLOEXEC | unix.O_NOFOLLOW | unix.O_NONBLOCK | unix.O_NOCTTY
	fd, err := unix.Open(name, flags|unix.O_NOATIME, 0)
	if errors.Is(err, unix.EPERM) {
		fd, err = unix.Open(name, flags, 0)
	}
	if err != nil {
		return "", err
	}
	defer unix.Close(fd)
	hash := sha256.New()
	hash.Write([]byte(r.salt))
	for {
		n, err := unix.Read(fd, r.buffer)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if err = cmp.Or(err, ctx.Err()); err != nil || n == 0 {
			return hex.EncodeToString(hash.Sum(nil)), err
		}
		hash.Write(r.buffer[:n])
	}
}
