package ccsubset

import (
	"strings"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
)

// Names is what the machine is called. What is empty comes from the instance's DNS name.
type Names struct {
	Hostname, FQDN string
	// PreferFQDN is nil where the system's habit decides.
	PreferFQDN *bool
	// Preserve leaves the hostname alone.
	Preserve   bool
	CreateFile bool
	EtcHosts   EtcHosts
}

// EtcHosts is what each boot does to /etc/hosts.
type EtcHosts int

// The values of manage_etc_hosts: false, true and localhost.
const (
	HostsLeftAlone EtcHosts = iota
	HostsFromTemplate
	HostsOwnLine
)

// MaxHostname is the kernel's limit, in bytes.
const MaxHostname = 64

var (
	domainName = lazyregexp.New(`^\w[\w.-]*$`)
	zoneName   = lazyregexp.New(`^[\w+-]+(/[\w+-]+)*$`)
)

func readNames(top value) Names {
	const what = "a name of letters, digits, hyphens and dots"
	hostname, fqdn := top.get("hostname"), top.get("fqdn")
	names := Names{
		Hostname:   hostname.shaped(domainName, what),
		FQDN:       fqdn.shaped(domainName, what),
		Preserve:   top.get("preserve_hostname").flag(false),
		CreateFile: top.get("create_hostname_file").flag(true),
		EtcHosts:   readEtcHosts(top.get("manage_etc_hosts")),
	}
	if names.FQDN == "" && strings.Contains(names.Hostname, ".") {
		names.Hostname, names.FQDN, fqdn = "", names.Hostname, hostname
	}
	if names.Hostname == "" {
		names.Hostname, _, _ = strings.Cut(names.FQDN, ".")
		hostname = fqdn
	}
	if len(names.Hostname) > MaxHostname {
		hostname.invalid("shorten it", "makes a hostname of more than 64 characters")
	}
	if prefer := top.get("prefer_fqdn_over_hostname"); prefer.isSet() {
		names.PreferFQDN = new(prefer.flag(false))
	}
	return names
}

func readEtcHosts(v value) EtcHosts {
	switch {
	case v.text() == "localhost":
		return HostsOwnLine
	case v.text() == "template" || v.flag(false):
		return HostsFromTemplate
	}
	return HostsLeftAlone
}
