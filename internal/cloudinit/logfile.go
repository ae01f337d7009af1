//go:build linux

package cloudinit

import (
	"bufio"
	"io"
	"os"
	"regexp"
	"strings"
	"sync"
)

const (
	logFile    = "/var/log/cloud-init.log"
	outputFile = "/var/log/cloud-init-output.log"

	// A record can quote all the output of a failed command.
	maxRecordSize = 64 << 10
)

// record is one entry of cloud-init's log, with all its lines.
type record struct {
	level   string
	message string
}

// The time and the separator before the source file differ between distributions.
var recordStart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\S.{0,80}? [\w.]+\.py\[([A-Z]+)\]: `)
})

// recordReader splits a growing log into records.
type recordReader struct {
	source *bufio.Reader
	// partial is a line whose end has not been written yet.
	partial []byte
}

// read passes on each record that is there so far. The logger writes a record
// at once, so one that reaches the end of the file is whole.
func (r *recordReader) read(each func(record)) {
	var level string
	var message strings.Builder
	flush := func() {
		if level != "" {
			each(record{level, strings.TrimRight(message.String(), "\n")})
		}
		message.Reset()
	}
	defer flush()
	for {
		chunk, err := r.source.ReadSlice('\n')
		if len(r.partial) < maxRecordSize {
			r.partial = append(r.partial, chunk...)
		}
		if err == bufio.ErrBufferFull { //nolint:errorlint // ReadSlice returns it bare.
			continue
		} else if err != nil {
			return
		}
		// A power cut can leave zeros where the end of the log was.
		line := string(r.partial[strings.LastIndexByte(string(r.partial), 0)+1:])
		r.partial = r.partial[:0]
		if start := recordStart().FindStringSubmatch(line); start != nil {
			flush()
			level, line = start[1], line[len(start[0]):]
		}
		if message.Len() < maxRecordSize {
			message.WriteString(line)
		}
	}
}

// follower reads the log by its name, as tail -F does: user data may rotate it,
// empty it or mount a volume over its folder.
type follower struct {
	path    string
	file    *os.File
	records recordReader
}

// follow passes on the new records, and calls gap where some may be missing.
func (f *follower) follow(each func(record), gap func()) {
	if f.file != nil {
		f.records.read(each)
		if !f.replaced() {
			return
		}
		gap()
	}
	file, err := os.Open(f.path)
	if err != nil {
		return
	}
	f.close()
	f.file, f.records = file, recordReader{source: bufio.NewReader(file)}
	f.records.read(each)
}

func (f *follower) replaced() bool {
	offset, _ := f.file.Seek(0, io.SeekCurrent)
	open, err := f.file.Stat()
	if err != nil {
		return true
	}
	named, err := os.Stat(f.path)
	return err != nil || !os.SameFile(open, named) || open.Size() < offset
}

func (f *follower) close() {
	if f.file != nil {
		f.file.Close()
	}
}
