// Package agentfile finds the programs that can be an instance's agent, and packs them for download.
package agentfile

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"

	"github.com/google/renameio/v2/maybe"

	"github.com/liftoff/liftoff/internal/base/xz"
	"github.com/liftoff/liftoff/internal/format/plan"
)

const (
	// SizeGoal is the most bytes that the packed agent of a release has.
	SizeGoal = 6_000_000

	maxProgram  = 200 << 20
	mainPackage = "github.com/liftoff/liftoff/cmd/liftoff"
)

// Program is a liftoff for Linux.
type Program struct {
	Path, Arch string
	Data       []byte
	// Version is as the go command recorded it.
	Version string
}

// Name is what make dist calls the agent of an architecture.
func Name(arch string) string { return "liftoff-linux-" + arch }

// Find looks in folder or, if that is empty, beside the running program and then at
// that program itself. Its error is [fs.ErrNotExist] if there is no candidate.
func Find(folder, arch string) (*Program, error) {
	if folder != "" {
		return open(filepath.Join(folder, Name(arch)), arch)
	}
	self, err := selfPath()
	if err != nil {
		return nil, err
	}
	program, err := open(filepath.Join(filepath.Dir(self), Name(arch)), arch)
	if errors.Is(err, fs.ErrNotExist) && runtime.GOOS == "linux" && runtime.GOARCH == arch {
		return open(self, arch)
	}
	return program, err
}

// Self is the running program, whether or not it is fit to publish.
func Self() (*Program, error) {
	self, err := selfPath()
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(self)
	return &Program{Path: self, Arch: runtime.GOARCH, Data: data}, err
}

func selfPath() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(self)
}

func open(path, arch string) (*Program, error) {
	if info, err := os.Stat(path); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() || info.Size() > maxProgram {
		return nil, fmt.Errorf("%s cannot be the agent: it is not a file of at most %d MiB", path, maxProgram>>20)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	p := &Program{Path: path, Arch: arch, Data: data}
	if err := p.check(); err != nil {
		return nil, fmt.Errorf("%s cannot be the agent for %s: %w; make dist builds one", path, arch, err)
	}
	return p, nil
}

// check also learns the version. The program is never run, as it may be for another machine.
// It reads the few headers itself: the readers in debug would add their size to every agent.
func (p *Program) check() error {
	var header elf.Header64
	_, err := binary.Decode(p.Data, binary.LittleEndian, &header)
	system := elf.OSABI(header.Ident[elf.EI_OSABI])
	if err != nil || !bytes.HasPrefix(p.Data, []byte(elf.ELFMAG)) || system != elf.ELFOSABI_NONE && system != elf.ELFOSABI_LINUX {
		return errors.New("it is not a program for Linux")
	}
	if elf.Machine(header.Machine) != map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64}[p.Arch] {
		return errors.New("it is for another architecture")
	}
	size, segments := uint64(len(p.Data)), make([]elf.Prog64, header.Phnum)
	_, err = binary.Decode(p.Data[min(header.Phoff, size):], binary.LittleEndian, segments)
	if err != nil || slices.ContainsFunc(segments, func(s elf.Prog64) bool { return s.Filesz > 0 && s.Off+s.Filesz > size }) {
		return errors.New("it has been cut short")
	}
	// This is how the go command's record starts, which go version -m shows.
	build := regexp.MustCompile(`path\t` + regexp.QuoteMeta(mainPackage) + `\nmod\t\S+\t(\S+)`).FindSubmatch(p.Data)
	if build == nil {
		return errors.New("it is not liftoff")
	}
	if slices.ContainsFunc(segments, func(s elf.Prog64) bool { return elf.ProgType(s.Type) == elf.PT_INTERP }) {
		return errors.New("it needs a C library, as it was built without CGO_ENABLED=0")
	}
	p.Version = string(build[1])
	return nil
}

// Pack gives what an instance downloads. That takes a while, which it announces,
// so the result is kept in the user's cache folder if there is one. A package may
// ship a copy of that cache, as the folder "packed" beside the program.
func (p *Program) Pack(announce func()) []byte {
	digest := plan.Digest(p.Data)
	if packed := keptIn(filepath.Join(filepath.Dir(p.Path), "packed", digest)); packed != nil {
		return packed
	}
	cache, noCache := os.UserCacheDir()
	folder := filepath.Join(cache, "liftoff", "agents", digest)
	if noCache == nil {
		if packed := keptIn(folder); packed != nil {
			return packed
		}
	}
	announce()
	packed := xz.Compress(p.Data, p.Arch == "amd64")
	if noCache == nil && os.MkdirAll(folder, 0o700) == nil {
		_ = maybe.WriteFile(filepath.Join(folder, plan.Digest(packed)+plan.PackedSuffix), packed, 0o600) // Only time is lost.
	}
	return packed
}

// keptIn gives nil unless the folder has a file that is named by its own digest.
func keptIn(folder string) []byte {
	kept, _ := os.ReadDir(folder) // absent at first
	for _, entry := range kept {
		if packed, err := os.ReadFile(filepath.Join(folder, entry.Name())); err == nil && entry.Name() == plan.Digest(packed)+plan.PackedSuffix {
			return packed
		}
	}
	return nil
}
