//go:build linux

package standalone

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"strings"

	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/format/ccsubset"
	"github.com/liftoff/liftoff/internal/instance/journal"
)

const hostnameFile = "/etc/hostname"

// hostnames are both empty if neither the settings nor IMDS give one.
func (m *Machine) hostnames() (short, fqdn string) {
	fqdn = strings.TrimSuffix(m.Instance.Hostname, ".localdomain")
	if address, err := netip.ParseAddr(fqdn); err == nil && address.Is4() {
		fqdn = "ip-" + strings.ReplaceAll(fqdn, ".", "-")
	}
	short, _, _ = strings.Cut(fqdn, ".")
	short = cmp.Or(m.Settings.Names.Hostname, short)
	return short, cmp.Or(m.Settings.Names.FQDN, fqdn, short)
}

// wantedHostname is empty if the name is to be left alone.
func (m *Machine) wantedHostname() string {
	names := m.Settings.Names
	if names.Preserve {
		return ""
	}
	// Red Hat's habit must not put the DNS name in place of one that the user gave.
	prefer := m.distribution().family == "redhat" && (names.FQDN != "" || names.Hostname == "")
	if names.PreferFQDN != nil {
		prefer = *names.PreferFQDN
	}
	short, fqdn := m.hostnames()
	if prefer && len(fqdn) <= ccsubset.MaxHostname {
		return fqdn
	}
	return short
}

func (m *Machine) setHostname() action {
	name := m.wantedHostname()
	if name == "" {
		return nil
	}
	return func(ctx context.Context) error { return m.applyHostname(ctx, name) }
}

// updateHostname follows a change of the DNS name, unless someone has renamed the machine.
func (m *Machine) updateHostname() action {
	name := m.wantedHostname()
	if name == "" {
		return nil
	}
	return func(ctx context.Context) error {
		if now := m.nameIn(hostnameFile); now != "" && (now == name || now != m.nameIn(m.lastHostnameFile())) {
			return nil
		}
		return m.applyHostname(ctx, name)
	}
}

func (m *Machine) lastHostnameFile() string { return journal.InstanceDir(m.Instance.ID) + "/hostname" }

func (m *Machine) nameIn(file string) string {
	text, _ := m.Host.ReadFile(file)
	return textfile.FirstContent(string(text))
}

func (m *Machine) applyHostname(ctx context.Context, name string) error {
	if err := m.Host.SetHostname(name); err != nil {
		return fmt.Errorf("setting the hostname %s: %w", name, err)
	}
	if !m.Settings.Names.CreateFile && !m.Host.Exists(hostnameFile) {
		return nil
	}
	if err := m.setText(ctx, hostnameFile, name+"\n"); err != nil {
		return err
	}
	return m.Host.WriteFile(m.lastHostnameFile(), []byte(name+"\n"), 0o644)
}
