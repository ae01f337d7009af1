package rehearse

import (
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/base/redact"
	"github.com/liftoff/liftoff/internal/format/initmeta"
	"github.com/liftoff/liftoff/internal/format/shell"
	"github.com/liftoff/liftoff/internal/instance/host"
)

const (
	stubFolder = "/var/lib/liftoff-rehearsal"
	// stubCalls has for each call the stub's name, a count and that many arguments, each ended by a NUL.
	stubCalls  = stubFolder + "/calls"
	unitSuffix = ".service"
)

// Stub is a program or service that only recorded its calls.
type Stub struct {
	// Command is the name or path, as it was given.
	Command string `json:"command"`
	// Calls has the arguments of each call, oldest first. A service's are start, reload and stop.
	Calls [][]string `json:"calls"`
}

var unitName = lazyregexp.New(`^[\w:.@-]+\.service$`)

func checkStub(command string) error {
	switch name := path.Base(command); {
	case command != path.Clean(command), command != name && !path.IsAbs(command), slices.Contains([]string{"/", ".", ".."}, name),
		command == name && strings.ContainsAny(name, " \t\n"):
		return fmt.Errorf("--stub takes a program's name or its absolute path, with no arguments, not %q", command)
	case slices.Contains([]string{"sh", "bash", "dash", "liftoff", "liftoff" + unitSuffix}, name):
		return fmt.Errorf("--stub: the rehearsal itself needs %s", name)
	case command == name && strings.HasSuffix(name, unitSuffix) && !unitName().MatchString(name):
		return fmt.Errorf("--stub: %q is not a name that a service can have", name)
	}
	return nil
}

// layStubs puts each stub on the guest's disk.
func (r *Rehearsal) layStubs(disk host.Host) error {
	if len(r.config.Stubs) == 0 {
		return nil
	}
	// Any user may call a stub.
	if err := errors.Join(disk.WriteFile(stubCalls, nil, 0o666), os.Chmod(disk.Path(stubCalls), 0o666)); err != nil { //nolint:gosec // See above.
		return err
	}
	for _, command := range r.config.Stubs {
		if err := layStub(disk, command); err != nil {
			return fmt.Errorf("--stub %s: %w", command, err)
		}
	}
	return nil
}

func layStub(disk host.Host, command string) (err error) {
	places := []string{command}
	switch {
	case unitName().MatchString(command):
		places = []string{path.Join(stubFolder, command)}
		err = disk.WriteFile("/etc/systemd/system/"+command, fmt.Appendf(nil, `[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=%[1]s start
ExecReload=%[1]s reload
ExecStop=%[1]s stop
[Install]
WantedBy=multi-user.target
`, places[0]), 0o644)
	case !path.IsAbs(command):
		// The first outlasts a package that brings the real program, and the others catch a call by path.
		places = append(installedAs(disk, command), "/usr/local/bin/"+command, "/usr/bin/"+command)
	}
	for _, place := range places {
		err = errors.Join(err, disk.WriteFile(place, stubProgram(command), 0o755))
	}
	return err
}

// installedAs lists where a disk has a program of this name.
func installedAs(disk host.Host, name string) (places []string) {
	for _, folder := range []string{"/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin", "/opt/aws/bin"} {
		if place := path.Join(folder, name); disk.Exists(place) {
			places = append(places, place)
		}
	}
	return places
}

// stubProgram calls no other program, since that may be a stub too.
func stubProgram(command string) []byte {
	return fmt.Appendf(nil, "#!/bin/sh\nprintf '%%s\\000' %s \"$#\" \"$@\" >>%s\nexit 0\n", shell.Quote(command), stubCalls)
}

// stubbed lists every stub, called or not, with its calls so far.
func (r *Rehearsal) stubbed() []Stub {
	if len(r.config.Stubs) == 0 {
		return nil
	}
	record, _ := r.Guest.ReadFile(stubCalls) // User data that removes it has no calls to show.
	return readCalls(r.config.Stubs, string(record), r.secretValues())
}

func (r *Rehearsal) secretValues() (values []string) {
	for _, value := range r.config.Secrets {
		values = append(values, value)
	}
	for _, template := range r.templates() {
		values = append(values, template.noEcho...)
		for _, resource := range template.Resources {
			values = append(values, initmeta.Secrets(resource.Metadata)...)
		}
	}
	return values
}

// readCalls stops at a call that is not written whole.
func readCalls(commands []string, record string, secrets []string) (stubs []Stub) {
	for _, command := range commands {
		stubs = append(stubs, Stub{Command: command, Calls: [][]string{}})
	}
	fields := strings.Split(record, "\x00")
	for fields = fields[:len(fields)-1]; len(fields) >= 2; {
		i := slices.Index(commands, fields[0])
		count, err := strconv.Atoi(fields[1])
		if i < 0 || err != nil || count < 0 || count > len(fields)-2 {
			break
		}
		arguments := make([]string, count)
		for n := range arguments {
			arguments[n] = redact.Values(fields[2+n], secrets)
		}
		stubs[i].Calls, fields = append(stubs[i].Calls, arguments), fields[2+count:]
	}
	return stubs
}

// lines shows a stub's calls as a shell would take them.
func (s Stub) lines() (lines []string) {
	const most = 20
	for _, arguments := range s.Calls[:min(len(s.Calls), most)] {
		lines = append(lines, asTyped(append([]string{s.Command}, arguments...)...))
	}
	switch {
	case len(s.Calls) == 0:
		lines = append(lines, s.Command+" was never called")
	case len(s.Calls) > most:
		lines = append(lines, fmt.Sprintf("%s was called %d times in all; --json lists every call", s.Command, len(s.Calls)))
	}
	return lines
}

var plainWord = lazyregexp.New(`^[\w./:=,@%+-]+$`)

// asTyped quotes only the words that a person would.
func asTyped(words ...string) string {
	typed := slices.Clone(words)
	for i, word := range words {
		if !plainWord().MatchString(word) {
			typed[i] = shell.Quote(word)
		}
	}
	return strings.Join(typed, " ")
}
