// Package hupconf reads cfn-hup's configuration: cfn-hup.conf, and the files of hooks.
// The same reader serves an instance and a template, in which a word of package ref stands for
// each value that is not known yet.
package hupconf

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
)

// The folder that cfn-hup reads by default, and the names in it.
const (
	Dir       = "/etc/cfn"
	MainFile  = "cfn-hup.conf"
	HooksFile = "hooks.conf"
	HooksDir  = "hooks.d"
)

// MaxSize is the most that one file may hold.
const MaxSize = 1 << 20

// IsHookFile reports whether cfn-hup, given the folder dir, reads hooks from a file.
// It passes over backups and hidden files: cfn-init leaves the old text of a file
// beside it as NAME.bak, which would otherwise override the new.
func IsHookFile(dir, file string) bool {
	folder, name := path.Split(path.Clean(file))
	if path.Clean(folder) == path.Join(dir, HooksDir) {
		return !strings.HasPrefix(name, ".") && !strings.HasSuffix(name, ".bak") && !strings.HasSuffix(name, "~")
	}
	return path.Clean(file) == path.Join(dir, HooksFile)
}

// File is a file as it was saved.
type File struct {
	Name string
	Data []byte
}

// Problem is a mistake in a file. It quotes no action and no unreadable line, since
// either may hold a secret.
type Problem struct {
	At            diag.Position
	Message, Hint string
	// Fatal means that cfn-hup does not start. It only logs any other problem.
	Fatal bool
}

func (p Problem) String() string {
	text := p.Message + " (" + p.Hint + ")"
	if at := p.At.String(); at != "" {
		return at + ": " + text
	}
	return text
}

// Problems is a list in the order of discovery.
type Problems []Problem

// Err joins the fatal problems, and is nil if there are none.
func (ps Problems) Err() error {
	var errs []error
	for _, p := range ps {
		if p.Fatal {
			errs = append(errs, errors.New(p.String()))
		}
	}
	return errors.Join(errs...)
}

func (ps *Problems) fail(at diag.Position, hint, format string, args ...any) {
	*ps = append(*ps, Problem{at, fmt.Sprintf(format, args...), hint, true})
}

func (ps *Problems) warn(at diag.Position, hint, format string, args ...any) {
	*ps = append(*ps, Problem{at, fmt.Sprintf(format, args...), hint, false})
}

func (ps Problems) fatal() bool {
	return slices.ContainsFunc(ps, func(p Problem) bool { return p.Fatal })
}
