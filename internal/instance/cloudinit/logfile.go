//go:build linux

package cloudinit

import (
	"bufio"
	"strings"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
)

const (
	logFile    = "/var/log/cloud-init.log"
	outputFile = "/var/log/cloud-init-output.log"

	// A record can quote all the output of a failed command.
	maxRecordSize = 64 << 10
)

// record is one entry of cloud-init's log, with all its lines.
type record struct {
	// firstLine includes the time, and so tells the record from others.
	firstLine string
	// file is the Python file that logged it.
	file, level, message string
}

// The time and the separator before the source file differ between distributions,
// and newer versions name a package in place of its __init__.py.
var recordStart = lazyregexp.New(`^\S.{0,80}? ([\w.]+)\[(DEBUG|INFO|WARNING|ERROR|CRITICAL|DEPRECATED|TRACE)\]: `)

// recordReader splits a growing log into records.
type recordReader struct {
	source *bufio.Reader
	// partial is a line whose end has not been written yet.
	partial []byte
}

// read passes on each record that is there so far. The logger writes a record
// at once, so one that reaches the end of the file is whole.
func (r *recordReader) read(each func(record)) {
	var current record
	var message strings.Builder
	flush := func() {
		if current.level != "" {
			current.message = strings.TrimRight(message.String(), "\n")
			each(current)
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
		quoted := strings.HasPrefix(line, "Stdout: ") || strings.HasPrefix(line, "Stderr: ")
		if start := recordStart().FindStringSubmatch(line); start != nil && !quoted {
			flush()
			current, line = record{firstLine: line, file: start[1], level: start[2]}, line[len(start[0]):]
		}
		if message.Len() < maxRecordSize {
			message.WriteString(line)
		}
	}
}
