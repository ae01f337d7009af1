//go:build linux

package supervise

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/liftoff/liftoff/internal/format/shell"
	"github.com/liftoff/liftoff/internal/instance/proctree"
)

// start never asks the kernel to execute the program's own file: a script is
// handed to its interpreter, and a binary is run from a copy in memory.
func start(job Job, program, output *os.File) (pid int, err error) {
	if err := proctree.AdoptOrphans(); err != nil {
		return 0, err
	}
	nothing, err := os.Open(os.DevNull)
	if err != nil {
		return 0, err
	}
	defer nothing.Close()
	attributes := &syscall.ProcAttr{
		Dir:   job.Dir,
		Env:   job.Env,
		Files: []uintptr{nothing.Fd(), output.Fd(), output.Fd()},
		Sys:   &syscall.SysProcAttr{Setsid: true, Credential: job.User},
	}
	if job.User != nil {
		// Opening /dev/stdout or /dev/stderr checks the pipe's owner.
		if err := output.Chown(int(job.User.Uid), int(job.User.Gid)); err != nil {
			return 0, err
		}
	}

	interpreter := job.Interpreter
	if interpreter == nil {
		if interpreter, err = readInterpreter(program); err != nil {
			return 0, err
		}
	}
	if interpreter != nil {
		if pid, err = syscall.ForkExec(interpreter[0], append(interpreter, job.Program), attributes); err != nil {
			return 0, fmt.Errorf("%q: %w", interpreter[0], err)
		}
		return pid, nil
	}

	inMemory, err := copyToMemory(program)
	if err != nil {
		return 0, err
	}
	defer inMemory.Close()
	attributes.Files = append(attributes.Files, inMemory.Fd())
	return syscall.ForkExec("/proc/self/fd/3", []string{job.Program}, attributes)
}

// readInterpreter returns nil for a binary.
func readInterpreter(program io.Reader) ([]string, error) {
	line, _, _ := bufio.NewReader(program).ReadLine()
	if strings.HasPrefix(string(line), "\x7fELF") {
		return nil, nil
	}
	if shebang := shell.ReadShebang(string(line)); shebang != nil {
		return shebang, nil
	}
	return nil, errors.New("it is neither a script with a #! line nor a Linux binary")
}

func copyToMemory(program *os.File) (*os.File, error) {
	fd, err := unix.MemfdCreate("step", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	inMemory := os.NewFile(uintptr(fd), "step")
	if _, err = program.Seek(0, io.SeekStart); err == nil {
		_, err = io.Copy(inMemory, program)
	}
	if err != nil {
		inMemory.Close()
		return nil, err
	}
	return inMemory, nil
}
