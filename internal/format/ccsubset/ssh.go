package ccsubset

import (
	"cmp"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
)

// SSH is who may log in, and how the host proves itself.
type SSH struct {
	// Keys are for the default user and root, as is the launch key if LaunchKey is set.
	Keys      []AuthorizedKey
	LaunchKey bool
	// RootOptions go before each of root's keys, and may hold $USER and $DISABLE_USER.
	RootOptions string
	// PasswordAuthentication is yes, no, or empty to leave it as it is.
	PasswordAuthentication string

	DeleteHostKeys bool
	// HostKeys are given, and HostKeyTypes are to be made. Only one of the two is set.
	HostKeys     []HostKey
	HostKeyTypes []string
	QuietKeygen  bool

	// ShowFingerprints and ShowKeys are about the console. Each has types that it leaves out.
	ShowFingerprints, ShowKeys     bool
	HiddenFingerprints, HiddenKeys []string
}

// HostKey is the content of a type's files, any of which may be empty.
type HostKey struct {
	Type                         string
	Private, Public, Certificate string
}

// RedirectOptions turn a key away from $DISABLE_USER. Tools that try one user after
// another know this message and this exit status.
const RedirectOptions = `no-port-forwarding,no-agent-forwarding,no-X11-forwarding,` +
	`command="echo 'Please login as the user \"$USER\" rather than the user \"$DISABLE_USER\".';echo;sleep 10;exit 142"`

var (
	hostKeyTypes   = []string{"rsa", "dsa", "ecdsa", "ed25519"}
	onlyKeyOptions = lazyregexp.New(`^` + keyOptions + `$`)
)

func readSSH(top value) SSH {
	console := top.get("ssh").get("emit_keys_to_console").flag(true)
	ssh := SSH{
		Keys:                   readAuthorizedKeys(top.get("ssh_authorized_keys")),
		LaunchKey:              top.get("allow_public_ssh_keys").flag(true),
		PasswordAuthentication: readPasswordAuthentication(top.get("ssh_pwauth")),
		DeleteHostKeys:         top.get("ssh_deletekeys").flag(true),
		HostKeys:               readHostKeys(top.get("ssh_keys")),
		HostKeyTypes:           readHostKeyTypes(top.get("ssh_genkeytypes")),
		QuietKeygen:            top.get("ssh_quiet_keygen").flag(false),
		ShowFingerprints:       !top.get("no_ssh_fingerprints").flag(false) && console,
		ShowKeys:               console,
		HiddenFingerprints:     top.get("ssh_fp_console_blacklist").texts(),
		HiddenKeys:             top.get("ssh_key_console_blacklist").texts(),
	}
	if len(ssh.HostKeys) > 0 {
		ssh.HostKeyTypes = nil
	}
	options := top.get("disable_root_opts").shaped(onlyKeyOptions, "options for authorized_keys, with spaces only within double quotes")
	if top.get("disable_root").flag(true) {
		ssh.RootOptions = cmp.Or(options, RedirectOptions)
	}
	// EC2 has nowhere to publish them, so these change nothing under cloud-init either.
	publish := top.get("ssh_publish_hostkeys")
	publish.get("enabled").flag(true)
	publish.get("blacklist").texts()
	return ssh
}

func readPasswordAuthentication(v value) string {
	switch {
	case v.text() == "" || strings.EqualFold(v.text(), "unchanged"):
		return ""
	case v.flag(false):
		return "yes"
	}
	return "no"
}

func readHostKeyTypes(v value) []string {
	if !v.isSet() {
		return []string{"ecdsa", "ed25519", "rsa"}
	}
	var types []string
	for _, name := range v.texts() {
		if slices.Contains(hostKeyTypes, name) {
			types = append(types, name)
		} else {
			v.mustBe("a list of rsa, ecdsa and ed25519")
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(types)))
}

func readHostKeys(v value) (keys []HostKey) {
	for _, name := range hostKeyTypes {
		key := HostKey{name, v.get(name + "_private").text(), v.get(name + "_public").text(), v.get(name + "_certificate").text()}
		if key != (HostKey{Type: name}) {
			keys = append(keys, key)
		}
	}
	return keys
}
