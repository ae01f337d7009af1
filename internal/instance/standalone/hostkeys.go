//go:build linux

package standalone

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/liftoff/liftoff/internal/format/ccsubset"
	"github.com/liftoff/liftoff/internal/instance/host"
)

// keygenFolder is where keys are made, because ssh-keygen does not write atomically.
const keygenFolder = "/run/liftoff-host-keys"

var errUnknownKeyType = errors.New("this system's OpenSSH does not make that type")

func hostKeyFile(keyType string) string { return sshFolder + "/ssh_host_" + keyType + "_key" }

func (m *Machine) makeHostKeys() action {
	return func(ctx context.Context) error {
		if m.Settings.SSH.DeleteHostKeys {
			for _, file := range m.filesMatching(hostKeyFile("*") + "*") {
				if err := m.Host.Remove(file); err != nil {
					return err
				}
			}
		}
		for _, key := range m.Settings.SSH.HostKeys {
			if err := m.installGivenHostKey(ctx, key); err != nil {
				return fmt.Errorf("the %s key of ssh_keys: %w", key.Type, err)
			}
		}
		if err := m.generateHostKeys(ctx); err != nil {
			return err
		}
		m.showHostKeys()
		return errors.Join(m.reloadSSHD(ctx), m.reviveSSHD(ctx))
	}
}

func (m *Machine) installGivenHostKey(ctx context.Context, key ccsubset.HostKey) error {
	// OpenSSH cannot read a private key that has CRLF or lacks its last line break.
	key.Private = withLastBreak(strings.ReplaceAll(key.Private, "\r\n", "\n"))
	if err := m.placeHostKey(ctx, key); err != nil {
		return err
	}
	file := hostKeyFile(key.Type)
	if key.Private != "" && m.Host.Has("ssh-keygen") {
		public, err := m.Run(ctx, "ssh-keygen", "-y", "-P", "", "-f", file)
		if err == nil && key.Public == "" {
			err = m.placeHostKey(ctx, ccsubset.HostKey{Type: key.Type, Public: strings.TrimSpace(public) + " root@localhost\n"})
		}
		if err != nil {
			return err
		}
	}
	if key.Certificate == "" {
		return nil
	}
	file += "-cert.pub"
	return m.setDirective(ctx, m.ownSSHDConfig(), "HostCertificate", file, func(d directive) bool { return slices.Contains(d.values, file) })
}

// placeHostKey writes the private key last, as that is the sign of a whole pair.
func (m *Machine) placeHostKey(ctx context.Context, key ccsubset.HostKey) error {
	name := hostKeyFile(key.Type)
	for _, file := range []host.File{
		{Path: name + "-cert.pub", Data: []byte(key.Certificate), Mode: 0o644},
		{Path: name + ".pub", Data: []byte(key.Public), Mode: 0o644},
		{Path: name, Data: []byte(key.Private), Mode: 0o600},
	} {
		if len(file.Data) == 0 {
			continue
		}
		if err := m.Host.Place(file); err != nil {
			return err
		}
		if err := m.restoreLabel(ctx, file.Path); err != nil {
			return err
		}
	}
	return nil
}

func (m *Machine) generateHostKeys(ctx context.Context) error {
	types := slices.DeleteFunc(slices.Clone(m.Settings.SSH.HostKeyTypes), func(name string) bool { return m.Host.Exists(hostKeyFile(name)) })
	if len(types) == 0 || !m.Host.Has("ssh-keygen") {
		return nil
	}
	if err := m.Host.PlaceFolder(keygenFolder, 0o700, host.Owner{}); err != nil {
		return err
	}
	defer m.Host.Remove(keygenFolder) //nolint:errcheck // It is empty, and goes with the boot.
	var group sync.WaitGroup
	failures := make([]error, len(types))
	for i, name := range types {
		group.Go(func() { failures[i] = m.generateHostKey(ctx, name) })
	}
	group.Wait()
	// Old lists still name dsa, and it is enough that sshd has some key.
	someMade := slices.Contains(failures, nil)
	for i, err := range failures {
		if errors.Is(err, errUnknownKeyType) && someMade {
			m.Note(fmt.Sprintf("there is no %s host key: %v", types[i], err))
		} else if err != nil {
			return fmt.Errorf("the %s host key: %w", types[i], err)
		}
	}
	return nil
}

func (m *Machine) generateHostKey(ctx context.Context, keyType string) error {
	if fips, _ := m.Host.ReadFile("/proc/sys/crypto/fips_enabled"); string(fips) == "1\n" && (keyType == "ed25519" || keyType == "dsa") {
		return errUnknownKeyType
	}
	draft := keygenFolder + "/" + keyType
	discard := func() { _, _ = m.Host.Remove(draft), m.Host.Remove(draft+".pub") }
	discard()
	defer discard()
	args := []string{"ssh-keygen", "-t", keyType, "-N", "", "-f", draft}
	if m.Settings.SSH.QuietKeygen {
		args = append(args, "-q")
	}
	if err := m.Do(ctx, args...); err != nil {
		if tool, ok := errors.AsType[*host.ToolError](err); ok && strings.Contains(strings.Join(tool.Output, "\n"), "unknown key type") {
			return errUnknownKeyType
		}
		return err
	}
	private, privateErr := m.Host.ReadFile(draft)
	public, publicErr := m.Host.ReadFile(draft + ".pub")
	if err := errors.Join(privateErr, publicErr); err != nil {
		return err
	}
	return m.placeHostKey(ctx, ccsubset.HostKey{Type: keyType, Private: string(private), Public: string(public)})
}

// showHostKeys uses the markers by which scripts find the keys in the console's output.
func (m *Machine) showHostKeys() {
	ssh := m.Settings.SSH
	var fingerprints, keys string
	for _, file := range m.filesMatching(hostKeyFile("*") + ".pub") {
		line, _ := m.Host.ReadFile(file)
		key, found := ccsubset.ParseAuthorizedKey(string(line))
		data, err := base64.StdEncoding.DecodeString(key.Data)
		if !found || err != nil {
			continue
		}
		if sum := sha256.Sum256(data); ssh.ShowFingerprints && !slices.Contains(ssh.HiddenFingerprints, key.Type) {
			fingerprints += fmt.Sprintf("SHA256:%s %s (%s)\n", base64.RawStdEncoding.EncodeToString(sum[:]), key.Comment, key.Type)
		}
		if ssh.ShowKeys && !slices.Contains(ssh.HiddenKeys, key.Type) {
			keys += key.String() + "\n"
		}
	}
	if text := hostKeyBlock("FINGERPRINTS", fingerprints) + hostKeyBlock("KEYS", keys); text != "" {
		// A machine need not have a console.
		_, _ = io.WriteString(m.Console, text)
	}
}

func hostKeyBlock(title, lines string) string {
	if lines == "" {
		return ""
	}
	return "-----BEGIN SSH HOST KEY " + title + "-----\n" + lines + "-----END SSH HOST KEY " + title + "-----\n"
}
