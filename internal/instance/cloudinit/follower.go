//go:build linux

package cloudinit

import (
	"bufio"
	"hash/maphash"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/liftoff/liftoff/internal/base/logtail"
	"github.com/liftoff/liftoff/internal/base/wait"
)

// follower reads the log by its name, since user data may rotate it, overwrite it or
// mount a volume over its folder. cloud-init goes on writing to the file that it
// has open, so earlier files are followed too.
type follower struct {
	path  string
	clock wait.Clock
	files []*openLog
	// origin has the file in which each record was first seen. A new file may
	// start with a copy of the old, which must not be taken for another boot.
	origin map[uint64]*openLog
	seed   maphash.Seed
	// lastLook is zero until the first look has ended.
	lastLook time.Time
}

func newFollower(path string, clock wait.Clock) follower {
	return follower{path: path, clock: clock, origin: map[uint64]*openLog{}, seed: maphash.MakeSeed()}
}

// tailSize takes in the time of the last record, or enough of a long one.
const tailSize = 512

type openLog struct {
	*os.File
	records recordReader
	// tail is the last that was read, and ends at offset.
	tail   logtail.Buffer
	offset int64
}

// follow passes on the new records, and calls gap where some may be missing.
func (f *follower) follow(each func(record), gap func()) {
	began := f.clock.Now()
	defer func() { f.lastLook = began }()
	f.files = slices.DeleteFunc(f.files, func(log *openLog) bool {
		if !log.rewritten() {
			log.records.read(func(r record) { f.pass(log, r, each) })
			return false
		}
		gap()
		log.Close()
		return true
	})
	named, err := os.Stat(f.path)
	if err != nil || slices.ContainsFunc(f.files, func(log *openLog) bool { return log.is(named) }) {
		return
	}
	if file, err := os.Open(f.path); err == nil {
		gap()
		log := &openLog{File: file, tail: logtail.Buffer{Limit: tailSize}}
		log.records.source = bufio.NewReader(log)
		f.files = append(f.files, log)
		f.readInherited(log, each)
	}
}

// readInherited reads what a file holds when it appears. Unless it was there at the
// first look, a stage in it is ours only if it began since the last look: a volume
// may come with the log of another boot, or of another instance.
func (f *follower) readInherited(log *openLog, each func(record)) {
	// A banner has whole seconds, and is made a moment before it is written.
	const slack = 2 * time.Second
	foreign := false
	log.records.read(func(r record) {
		if _, seen := f.origin[f.key(r)]; seen {
			foreign = false
		} else if began, isBanner := bannerTime(r.message); isBanner && !f.lastLook.IsZero() {
			foreign = began.Before(f.lastLook.Add(-slack)) || began.After(f.clock.Now().Add(slack))
		}
		if !foreign {
			f.pass(log, r, each)
		} else if m := finishRecord().FindStringSubmatch(r.message); m != nil && m[2] == "" {
			// cloud-init goes on at the end of a file that was overwritten.
			foreign = stageNamed(m[1]) != finalStage
		}
	})
}

func (f *follower) pass(log *openLog, r record, each func(record)) {
	key := f.key(r)
	if first, seen := f.origin[key]; !seen || first == log {
		f.origin[key] = log
		each(r)
	}
}

func (f *follower) key(r record) uint64 { return maphash.String(f.seed, r.firstLine) }

func bannerTime(message string) (began time.Time, isBanner bool) {
	if !stageStartRecord().MatchString(message) {
		return time.Time{}, false
	}
	_, rest, _ := strings.Cut(message, "' at ")
	text, _, _ := strings.Cut(rest, ". Up ")
	began, err := time.Parse(time.RFC1123Z, text)
	return began, err == nil
}

func (l *openLog) is(named os.FileInfo) bool {
	open, err := l.Stat()
	return err == nil && os.SameFile(open, named)
}

func (l *openLog) Read(into []byte) (int, error) {
	n, err := l.File.Read(into)
	_, _ = l.tail.Write(into[:n])
	l.offset += int64(n)
	return n, err
}

// rewritten reports whether the file has been emptied, or overwritten with another.
func (l *openLog) rewritten() bool {
	read := l.tail.String()
	now := make([]byte, len(read))
	_, err := l.ReadAt(now, l.offset-int64(len(now)))
	return err != nil || string(now) != read
}

func (f *follower) close() {
	for _, log := range f.files {
		log.Close()
	}
}
