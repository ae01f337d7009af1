//go:build linux

package standalone

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/instance/host"
)

const (
	sshFolder      = "/etc/ssh"
	sshdConfigFile = sshFolder + "/sshd_config"
	// sshdDropIn has cloud-init's name, so that it replaces what cloud-init left in an image.
	sshdDropIn = sshdConfigFile + ".d/50-cloud-init.conf"
)

// directive is a line of sshd's configuration.
type directive struct {
	file    string
	line    int
	keyword string
	values  []string
}

func (d directive) is(keyword string) bool { return strings.EqualFold(d.keyword, keyword) }

// directives are in the order in which sshd reads them, and the first of a keyword counts.
type directives []directive

func (all directives) first(keyword string) directive {
	if i := slices.IndexFunc(all, func(d directive) bool { return d.is(keyword) }); i >= 0 {
		return all[i]
	}
	return directive{}
}

var (
	directiveLine  = regexp.MustCompile(`^\s*(\w+)[\s=]+(.*)`)
	directiveValue = regexp.MustCompile(`"[^"]*"|#.*|\S+`)
)

// parseDirectives stops at the first Match, and says at which line that is.
func parseDirectives(file, text string) (all directives, end int) {
	for line := range strings.Lines(text) {
		if fields := directiveLine.FindStringSubmatch(line); fields != nil {
			found := directive{file: file, line: end, keyword: fields[1]}
			if found.is("Match") {
				break
			}
			for _, value := range directiveValue.FindAllString(fields[2], -1) {
				if value[0] != '#' {
					found.values = append(found.values, strings.Trim(value, `"`))
				}
			}
			all = append(all, found)
		}
		end++
	}
	return all, end
}

// sshdConfig is what holds for every connection. sshd -T would cost a process, and
// does not say which file a value is from.
func (m *Machine) sshdConfig() directives {
	if !m.Host.Exists(sshdConfigFile) {
		// OpenSSH may yet be installed, with a file that includes these.
		return m.includedDirectives(path.Dir(sshdDropIn)+"/*.conf", map[string]bool{})
	}
	return m.includedDirectives(sshdConfigFile, map[string]bool{})
}

func (m *Machine) includedDirectives(pattern string, seen map[string]bool) (all directives) {
	for _, file := range m.filesMatching(inSSHFolder(pattern)) {
		if seen[file] {
			continue
		}
		seen[file] = true
		text, _ := m.Host.ReadFile(file)
		own, _ := parseDirectives(file, string(text))
		for _, d := range own {
			all = append(all, d)
			if d.is("Include") {
				for _, pattern := range d.values {
					all = append(all, m.includedDirectives(pattern, seen)...)
				}
			}
		}
	}
	return all
}

func inSSHFolder(name string) string {
	if path.IsAbs(name) {
		return name
	}
	return path.Join(sshFolder, name)
}

// ownSSHDConfig is where new directives go: the drop-in, if sshd would read it.
func (m *Machine) ownSSHDConfig() host.File {
	readsDropIn := slices.ContainsFunc(m.sshdConfig(), func(d directive) bool {
		return d.is("Include") && slices.ContainsFunc(d.values, func(pattern string) bool {
			matches, _ := path.Match(inSSHFolder(pattern), sshdDropIn)
			return matches
		})
	})
	if readsDropIn || !m.Host.Exists(sshdConfigFile) {
		return host.File{Path: sshdDropIn, Mode: 0o600}
	}
	return host.File{Path: sshdConfigFile}
}

// setDirective rewrites the first directive that replaces matches, or adds one ahead of any Match.
func (m *Machine) setDirective(ctx context.Context, file host.File, keyword, value string, replaces func(directive) bool) error {
	return m.editFile(ctx, file, func(old string) string {
		all, end := parseDirectives(file.Path, old)
		lines, line := slices.Collect(strings.Lines(withLastBreak(old))), keyword+" "+value+"\n"
		if i := slices.IndexFunc(all, func(d directive) bool { return d.is(keyword) && replaces(d) }); i >= 0 {
			lines[all[i].line] = line
		} else {
			lines = slices.Insert(lines, end, line)
		}
		return strings.Join(lines, "")
	})
}

func (m *Machine) setPasswordAuthentication(ctx context.Context, answer string) error {
	const keyword = "PasswordAuthentication"
	if answer == "" {
		return nil
	}
	whichever := func(directive) bool { return true }
	err := m.setDirective(ctx, m.ownSSHDConfig(), keyword, answer, whichever)
	// A file that sshd reads earlier would overrule it.
	if first := m.sshdConfig().first(keyword); err == nil && first.file != "" && !slices.Equal(first.values, []string{answer}) {
		m.Note("ssh_pwauth changed " + keyword + " in " + first.file + ", which sshd reads first")
		err = m.setDirective(ctx, host.File{Path: first.file}, keyword, answer, whichever)
	}
	if err != nil {
		return fmt.Errorf("ssh_pwauth: %w", err)
	}
	return m.reloadSSHD(ctx)
}

// reloadSSHD is for an sshd that was not held back, as when the agent was restarted.
func (m *Machine) reloadSSHD(ctx context.Context) error {
	if !m.Host.Exists("/run/sshd.pid") {
		return nil
	}
	// A system has only one of the two, and a pattern that matches nothing is no error.
	return m.Do(ctx, "systemctl", "--no-block", "try-reload-or-restart", "ssh[.]service", "sshd[.]service")
}

// reviveSSHD is for an sshd that started before it had host keys, and has given up or is about to.
func (m *Machine) reviveSSHD(ctx context.Context) error {
	if !m.SSHDReleased() {
		return nil
	}
	for _, unit := range []string{"ssh.service", "sshd.service"} {
		if now, err := m.Host.Systemd.Activity(ctx, unit); err == nil && (now.State == "failed" || now.State == "activating") {
			return m.Host.Systemd.Revive(ctx, unit)
		}
	}
	return nil
}
