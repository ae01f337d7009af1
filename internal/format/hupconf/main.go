package hupconf

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/ref"
)

// The settings of a file that names none.
const (
	DefaultInterval = 15 * time.Minute
	DefaultUmask    = 0o022
)

// Main is the section [main] of cfn-hup.conf.
type Main struct {
	// Stack is a name or an ARN.
	Stack       string
	Region, URL string
	// At most one of these is set. With neither, the instance's identity signs.
	Role, CredentialFile string
	// Interval is the time between polls, or zero if that is not known yet.
	Interval time.Duration
	Verbose  bool
	Umask    int
}

// ReadMain reads cfn-hup.conf.
func ReadMain(file File) (Main, Problems) {
	main := Main{Interval: DefaultInterval, Umask: DefaultUmask}
	d := parse(file)
	i := slices.IndexFunc(d.sections, func(s *section) bool { return strings.EqualFold(s.name, "main") })
	if i < 0 && !d.open && !d.problems.fatal() {
		d.problems.fail(diag.Position{File: file.Name}, "start it with the lines [main] and stack=NAME", "the file has no section [main]")
	}
	if i < 0 || d.problems.fatal() {
		return main, d.problems
	}
	s := d.sections[i]
	var at diag.Position
	if main.Stack, at = d.get(s, "stack"); main.Stack == "" && !d.open {
		d.problems.fail(at, s.lackHint("add stack=NAME, with the stack's name or ARN"), "[main] names no stack")
	}
	main.Region, _ = d.get(s, "region")
	main.URL, _ = d.get(s, "url")
	if main.Role, _ = d.get(s, "role"); main.Role == "" {
		main.CredentialFile, _ = d.get(s, "credential-file")
	}
	verbose, _ := d.get(s, "verbose")
	main.Verbose = slices.Contains([]string{"true", "yes", "y", "1"}, strings.ToLower(verbose))

	if text, at := d.get(s, "interval"); ref.In(text) {
		main.Interval = 0
	} else if minutes, err := strconv.ParseInt(text, 10, 24); err == nil && minutes >= 1 {
		main.Interval = time.Duration(minutes) * time.Minute
	} else if text != "" {
		d.problems.fail(at, "give a whole number of minutes, at least 1, with nothing after it", "the interval is %q", text)
	}
	text, at := d.get(s, "umask")
	if umask, err := strconv.ParseUint(strings.TrimPrefix(text, "0o"), 8, 9); err == nil {
		main.Umask = int(umask)
	} else if text != "" && !ref.In(text) {
		d.problems.fail(at, "give an octal number, such as 022", "the umask is %q", text)
	}
	return main, d.problems
}
