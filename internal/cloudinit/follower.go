//go:build linux

package cloudinit

import (
	"bufio"
	"hash/maphash"
	"io"
	"os"
	"slices"
)

// follower reads the log by its name, since user data may rotate it, empty it or
// mount a volume over its folder. cloud-init goes on writing to the file that it
// has open, so earlier files are followed too.
type follower struct {
	path  string
	files []*openLog
	// origin has the file in which each record was first seen. A new file may
	// start with a copy of the old, which must not be taken for another boot.
	origin map[uint64]*openLog
	seed   maphash.Seed
}

type openLog struct {
	*os.File
	records recordReader
}

// follow passes on the new records, and calls gap where some may be missing.
func (f *follower) follow(each func(record), gap func()) {
	f.files = slices.DeleteFunc(f.files, func(log *openLog) bool {
		if !log.emptied() {
			f.read(log, each)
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
		log := &openLog{file, recordReader{source: bufio.NewReader(file)}}
		f.files = append(f.files, log)
		f.read(log, each)
	}
}

func (f *follower) read(log *openLog, each func(record)) {
	if f.origin == nil {
		f.origin, f.seed = map[uint64]*openLog{}, maphash.MakeSeed()
	}
	log.records.read(func(r record) {
		key := maphash.String(f.seed, r.firstLine)
		if first, seen := f.origin[key]; !seen || first == log {
			f.origin[key] = log
			each(r)
		}
	})
}

func (l *openLog) is(named os.FileInfo) bool {
	open, err := l.Stat()
	return err == nil && os.SameFile(open, named)
}

func (l *openLog) emptied() bool {
	offset, _ := l.Seek(0, io.SeekCurrent)
	open, err := l.Stat()
	return err != nil || open.Size() < offset
}

func (f *follower) close() {
	for _, log := range f.files {
		log.Close()
	}
}
