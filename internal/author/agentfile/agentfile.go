// Package agentfile finds the programs that can be an instance's agent, and packs them for download.
package agentfile

import (
	"bytes"
	"crypto/sha256"
	"debug/buildinfo"
	"debug/elf"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/google/renameio/v2/maybe"

	"github.com/liftoff/liftoff/internal/base/lzma"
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
func (p *Program) check() error {
	file, err := elf.NewFile(bytes.NewReader(p.Data))
	if err != nil || file.OSABI != elf.ELFOSABI_NONE && file.OSABI != elf.ELFOSABI_LINUX {
		return errors.New("it is not a whole program for Linux")
	}
	if file.Machine != map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64}[p.Arch] {
		return fmt.Errorf("it is for another architecture (%s)", file.Machine)
	}
	build, err := buildinfo.Read(bytes.NewReader(p.Data))
	if err != nil || build.Path != mainPackage {
		return errors.New("it is not liftoff")
	}
	if slices.ContainsFunc(file.Progs, func(segment *elf.Prog) bool { return segment.Type == elf.PT_INTERP }) {
		return errors.New("it needs this system's C library, as it was built without CGO_ENABLED=0")
	}
	p.Version = build.Main.Version
	return nil
}

// Digest is the SHA-256 of a file, as a spec gives it.
func Digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// Pack gives what an instance downloads. That takes some seconds, which it announces,
// so the result is kept in the user's cache folder if there is one.
func (p *Program) Pack(announce func()) []byte {
	cache, noCache := os.UserCacheDir()
	folder := filepath.Join(cache, "liftoff", "agents", Digest(p.Data))
	if noCache == nil {
		kept, _ := os.ReadDir(folder) // absent at first
		for _, entry := range kept {
			if packed, err := os.ReadFile(filepath.Join(folder, entry.Name())); err == nil && entry.Name() == Digest(packed)+plan.PackedSuffix {
				return packed
			}
		}
	}
	announce()
	packed := lzma.Compress(p.Data)
	if noCache == nil && os.MkdirAll(folder, 0o700) == nil {
		_ = maybe.WriteFile(filepath.Join(folder, Digest(packed)+plan.PackedSuffix), packed, 0o600) // Only time is lost.
	}
	return packed
}
