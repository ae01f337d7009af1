//go:build linux

package standalone

import (
	"slices"
	"strings"
)

// distribution is the system as os-release describes it.
type distribution struct {
	id string
	// family is debian, redhat, suse or empty.
	family string
}

func (m *Machine) distribution() distribution {
	text, err := m.Host.ReadFile("/etc/os-release")
	if err != nil {
		text, _ = m.Host.ReadFile("/usr/lib/os-release")
	}
	fields := map[string]string{}
	for line := range strings.Lines(string(text)) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		fields[key] = strings.Trim(value, `"'`)
	}
	system := distribution{id: fields["ID"]}
	for id := range strings.FieldsSeq(system.id + " " + fields["ID_LIKE"]) {
		switch {
		case id == "debian" || id == "suse":
			system.family = id
		case id == "ubuntu":
			system.family = "debian"
		case slices.Contains([]string{"amzn", "rhel", "centos", "fedora"}, id):
			system.family = "redhat"
		}
	}
	return system
}
