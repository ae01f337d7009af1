//go:build linux

package standalone

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/instance/host"
)

const (
	debianTrustList   = "/etc/ca-certificates.conf"
	redHatTrustSource = "/usr/share/pki/ca-trust-source"
)

// trustStore is how a family of systems keeps its certificate authorities.
type trustStore struct {
	tool, folder   string
	removeDefaults action
}

func (m *Machine) trustCertificates() action {
	wanted := m.Settings.Certificates
	if !wanted.Refresh {
		return nil
	}
	return func(ctx context.Context) error {
		stores := []trustStore{
			{"update-ca-trust", redHatTrustSource + "/anchors", m.removeRedHatAuthorities},
			{"update-ca-certificates", "/usr/local/share/ca-certificates", m.deselectDebianAuthorities},
		}
		i := slices.IndexFunc(stores, func(store trustStore) bool { return m.Host.Has(store.tool) })
		if i < 0 {
			return errors.New("the image lacks the package ca-certificates")
		}
		store := stores[i]
		if wanted.RemoveDefaults {
			if err := store.removeDefaults(ctx); err != nil {
				return fmt.Errorf("remove_defaults: %w", err)
			}
		}
		for i, text := range wanted.Trusted {
			// Users' scripts refer to the files by cloud-init's names.
			name := fmt.Sprintf("%s/cloud-init-ca-cert-%d.crt", store.folder, i+1)
			if err := m.Host.Place(host.File{Path: name, Data: []byte(text), Mode: 0o644}); err != nil {
				return err
			}
		}
		return m.Do(ctx, store.tool)
	}
}

// deselectDebianAuthorities also keeps an upgrade of the package from bringing new ones.
func (m *Machine) deselectDebianAuthorities(ctx context.Context) error {
	list, err := m.Host.ReadFile(debianTrustList)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var deselected []byte
	for line := range strings.Lines(string(list)) {
		if !strings.ContainsAny(line[:1], "#!\n") {
			deselected = append(deselected, '!')
		}
		deselected = append(deselected, line...)
	}
	if err := m.Host.Place(host.File{Path: debianTrustList, Data: deselected, Mode: 0o644}); err != nil {
		return err
	}
	_, err = m.RunWith(ctx, "ca-certificates ca-certificates/trust_new_crts select no\n", "debconf-set-selections")
	return err
}

// removeRedHatAuthorities leaves the folders, which update-ca-trust needs, and the
// anchors under /etc, which are the administrator's.
func (m *Machine) removeRedHatAuthorities(context.Context) error {
	for _, name := range slices.Concat(filesIn(m.Host, redHatTrustSource), filesIn(m.Host, redHatTrustSource+"/anchors")) {
		if info, err := os.Lstat(m.Host.Path(name)); err == nil && info.IsDir() {
			continue
		}
		if err := m.Host.Remove(name); err != nil {
			return err
		}
	}
	return m.Host.Remove("/etc/pki/ca-trust/source/ca-bundle.legacy.crt")
}
