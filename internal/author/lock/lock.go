// Package lock reads and writes liftoff.lock, which says where the published agents are.
package lock

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/s3url"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

const (
	// Name is that of the file that a build looks for.
	Name = "liftoff.lock"
	// Version is the newest format that this build reads, and the one that it writes.
	Version = 1
	// MaxSize is far above that of any lock.
	MaxSize = 64 << 10

	hint = "run liftoff publish to write it anew"
)

// Lock has an agent for at least one architecture.
type Lock struct {
	Version int   `json:"version"`
	AMD64   Agent `json:"amd64"`
	ARM64   Agent `json:"arm64"`
}

// Agent is one published file.
type Agent struct {
	URL string `json:"url"`
	// SHA256 is that of the file as it is downloaded.
	SHA256 string `json:"sha256"`
	// Liftoff is the agent's version, for people to read.
	Liftoff string `json:"liftoff"`
}

// For is the entry of amd64 or arm64.
func (l *Lock) For(arch string) *Agent {
	return map[string]*Agent{"amd64": &l.AMD64, "arm64": &l.ARM64}[arch]
}

// Architectures lists those that a lock has room for.
func Architectures() []string { return []string{"amd64", "arm64"} }

// Plan is what a spec would write to name the same files.
func (l *Lock) Plan() plan.Agent {
	download := func(a Agent) plan.Download {
		return plan.Download{URL: plan.Value{Text: a.URL}, SHA256: plan.Value{Text: a.SHA256}}
	}
	return plan.Agent{AMD64: download(l.AMD64), ARM64: download(l.ARM64)}
}

// Bytes is the file. It has no date, so publishing the same agents changes nothing.
func (l *Lock) Bytes() []byte {
	text := fmt.Appendf(nil, "# Written by liftoff publish, for specs with \"agent: locked\". Keep it in version control.\nversion: %d\n", Version)
	quote := func(value string) []byte {
		quoted, _ := json.Marshal(value) // A string cannot fail.
		return quoted
	}
	for _, arch := range Architectures() {
		if a := l.For(arch); *a != (Agent{}) {
			text = fmt.Appendf(text, "%s:\n  url: %s\n  sha256: %s\n  liftoff: %s\n", arch, quote(a.URL), quote(a.SHA256), quote(a.Liftoff))
		}
	}
	return text
}

// Parse gives nil if any finding is an error.
func Parse(name string, data []byte) (*Lock, diag.Findings) {
	if len(data) > MaxSize {
		return nil, diag.Findings{rule.InvalidLock.At(diag.Position{File: name}, hint, "this is too large to be a lock")}
	}
	var l Lock
	positions, findings := yamlx.Decode(name, data, &l)
	fail := func(path, format string, args ...any) {
		findings = append(findings, rule.InvalidLock.At(positions.At(path), hint, format, args...))
	}
	switch {
	case l.Version > Version:
		// Its other keys may be right for that version.
		return nil, diag.Findings{rule.InvalidLock.At(positions.At("version"), "upgrade liftoff", "the lock has version %d, and this liftoff reads version %d", l.Version, Version)}
	case findings.HasErrors():
		return nil, findings
	case l.Version < 1:
		fail("version", "the lock does not give a known version")
	case l == Lock{Version: l.Version}:
		fail("version", "the lock names no agent")
	}
	for _, arch := range Architectures() {
		a := l.For(arch)
		if *a == (Agent{}) {
			continue
		}
		if object, err := s3url.Parse(a.URL); (err != nil || object.Key == "") && !strings.HasPrefix(a.URL, "https://") {
			fail(arch+".url", "%s.url is not an s3 or https URL of a file", arch)
		}
		if digest, err := hex.DecodeString(a.SHA256); err != nil || len(digest) != sha256.Size || a.SHA256 != strings.ToLower(a.SHA256) {
			fail(arch+".sha256", "%s.sha256 is not a SHA-256 digest", arch)
		}
	}
	if findings.HasErrors() {
		return nil, findings
	}
	return &l, findings
}

// Nearest names the lock in a folder or the closest one above it. Its error is [fs.ErrNotExist] if there is none.
func Nearest(folder string) (string, error) {
	folder, err := filepath.Abs(folder)
	for err == nil {
		name := filepath.Join(folder, Name)
		// One that is there but unreadable must not give way to another.
		if _, missing := os.Lstat(name); missing == nil {
			return name, nil
		}
		if filepath.Dir(folder) == folder {
			err = fs.ErrNotExist
		}
		folder = filepath.Dir(folder)
	}
	return "", err
}
