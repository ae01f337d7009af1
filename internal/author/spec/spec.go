// Package spec is the one reading of a spec: its keys, where each was written, and its refs.
//
// A key is a field with a json tag, here or, if the agent acts on it, in [plan.Plan].
// A field of type [plan.Value] also takes {ref: NAME}. Package build gives keys their effect.
package spec

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/eks"
	"github.com/liftoff/liftoff/internal/author/nodeconfig"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

const version = 1

// Spec has every key of a plan, except those that it hides by declaring its own.
type Spec struct {
	Version int          `json:"version"`
	Extends string       `json:"extends"`
	Target  string       `json:"target"`
	Parts   []Part       `json:"parts"`
	Files   []File       `json:"files"`
	Strict  *bool        `json:"strict"`
	EKS     eks.Settings `json:"eks"`

	SSHAuthorizedKeys []AuthorizedKey `json:"ssh_authorized_keys"`

	plan.Plan
	Steps   []Step   `json:"steps"`
	Sources struct{} `json:"-"`

	// Name is the spec's file, as findings give it.
	Name      string
	Positions yamlx.Positions
	// Dir is its own folder within the one that its files may come from, and Bases are
	// the specs that it extends. [Spec.In] sets both.
	Dir   string
	Bases []Base
	// Root is that wider folder on the disk, for a caller that has one.
	Root string
	// Findings are the faults in how the spec is written.
	Findings diag.Findings
}

// Step is a plan's step, whose script may be in a file.
type Step struct {
	plan.Step
	File string `json:"file"`
}

// Part is a piece of user data, in a file or inline.
type Part struct {
	File    string `json:"file"`
	Content string `json:"content"`
	Type    string `json:"type"`
}

// UnmarshalText takes a part that is written as just its file.
func (p *Part) UnmarshalText(text []byte) error {
	p.File = string(text)
	return nil
}

// AuthorizedKey is a public key, or a file of them.
type AuthorizedKey struct {
	plan.Value
	File string `json:"file"`
}

// File is something to put on the instance. It has one of Source, Content, Secret and URL.
type File struct {
	Source  string  `json:"source"`
	Content *string `json:"content"`
	Secret  string  `json:"secret"`
	plan.Download

	Path  string    `json:"path"`
	Mode  *FileMode `json:"mode"`
	Owner string    `json:"owner"`

	Extract bool     `json:"extract"`
	Render  bool     `json:"render"`
	Secrets []string `json:"secrets"`
}

// IsFetched reports whether only the instance gets to see the content.
func (f File) IsFetched() bool { return f.Secret != "" || f.Download != plan.Download{} }

// FileMode is always octal, so 644 cannot turn into 01204 as it does in cloud-config.
type FileMode uint32

// UnmarshalText takes 644, 0644 and 0o644 alike.
func (m *FileMode) UnmarshalText(text []byte) error {
	bits, err := strconv.ParseUint(strings.TrimPrefix(string(text), "0o"), 8, 12)
	if err != nil {
		return fmt.Errorf("%q is not an octal mode such as 0644", text)
	}
	*m = FileMode(bits)
	return nil
}

// Load reads a spec, and none of the files that it names. If its Findings hold an
// error, the rest is only what could be made out. One that extends another is whole only after [Spec.In].
func Load(name string, data []byte) *Spec {
	s := decode(name, data)
	if s.Extends == "" || s.Positions.Has("version") {
		s.requireVersion()
	}
	return s
}

func (s *Spec) requireVersion() {
	if s.Version != version && !s.Findings.HasErrors() {
		s.fail(rule.SpecVersion, s.Positions.At("version"), `start it with "version: 1"`, "the spec does not give a known version")
	}
}

func decode(name string, data []byte) *Spec {
	s := &Spec{Name: name}
	s.Positions, s.Findings = yamlx.Decode(name, data, s)
	at := s.Positions.At("version")
	switch {
	case s.Version > version:
		// Its other keys may be right for that version.
		s.Findings = nil
		s.fail(rule.SpecVersion, at, "upgrade liftoff", "the spec has version %d, and this liftoff reads version %d", s.Version, version)
	case !s.Findings.HasErrors():
		s.checkAsWritten(data)
	}
	return s
}

// Launch is what the caller has chosen or, where that is silent, what the spec says.
// Its Target is empty if neither names one.
func (s *Spec) Launch(chosen nodeconfig.Launch) nodeconfig.Launch {
	return nodeconfig.Launch{Target: strings.ToLower(cmp.Or(chosen.Target, s.Target)), CustomImage: chosen.CustomImage || s.EKS.CustomImage}
}

func (s *Spec) fail(broken rule.Rule, at diag.Position, hint, format string, args ...any) {
	s.Findings = append(s.Findings, broken.As(diag.Error).At(at, hint, format, args...))
}
