//go:build linux

package standalone

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/format/ccsubset"
	"github.com/liftoff/liftoff/internal/instance/host"
)

const hostsFile = "/etc/hosts"

// stockHosts takes the machine's own line.
const stockHosts = `# liftoff writes this file at each boot, because manage_etc_hosts is true.
%s
127.0.0.1 localhost localhost.localdomain
::1 localhost ip6-localhost ip6-loopback
ff02::1 ip6-allnodes
ff02::2 ip6-allrouters
`

var (
	templateHeader = lazyregexp.New(`(?i)^## *template: *(\w+)\s*?\n`)
	// A hyphen beside a comment's mark takes the white space on that side.
	jinjaComment  = lazyregexp.New(`(?s)(\s*\{#-|\{#).*?(-#\}\s*|#\}\n?)`)
	jinjaVariable = lazyregexp.New(`\{\{\s*(hostname|fqdn)\s*\}\}`)
)

func (m *Machine) updateEtcHosts() action {
	if m.Settings.Names.EtcHosts == ccsubset.HostsLeftAlone {
		return nil
	}
	return func(ctx context.Context) error {
		short, fqdn := m.hostnames()
		if short == "" {
			return errors.New("the instance has no hostname to put in " + hostsFile)
		}
		family, own := m.distribution().family, []string{"127.0.0.1", fqdn, short}
		if family == "debian" {
			own[0] = "127.0.1.1"
		}
		if m.Settings.Names.EtcHosts == ccsubset.HostsOwnLine {
			return m.editFile(ctx, host.File{Path: hostsFile, Mode: 0o644}, func(old string) string { return withHostsEntry(old, own) })
		}
		name := "/etc/cloud/templates/hosts." + family + ".tmpl"
		template, err := m.Host.ReadFile(name)
		if errors.Is(err, fs.ErrNotExist) {
			return m.setText(ctx, hostsFile, fmt.Sprintf(stockHosts, strings.Join(own, " ")))
		} else if err != nil {
			return err
		}
		text, complete := fillHostsTemplate(string(template), short, fqdn)
		if !complete {
			return fmt.Errorf("%s has Jinja other than comments, {{hostname}} and {{fqdn}}, which is not supported without cloud-init", name)
		}
		return m.setText(ctx, hostsFile, text)
	}
}

// withHostsEntry takes an address, its name and an alias.
func withHostsEntry(hosts string, entry []string) string {
	for line := range strings.Lines(hosts) {
		line, _, _ = strings.Cut(line, "#")
		if fields := strings.Fields(line); len(fields) > 2 && slices.Equal(fields[:2], entry[:2]) && slices.Contains(fields[2:], entry[2]) {
			return hosts
		}
	}
	return withLastBreak(hosts) + strings.Join(entry, "\t") + "\n"
}

// fillHostsTemplate knows as much of Jinja as the templates that images ship with need.
func fillHostsTemplate(template, short, fqdn string) (text string, complete bool) {
	text = strings.ReplaceAll(strings.TrimPrefix(template, "\ufeff"), "\r\n", "\n")
	header := templateHeader().FindStringSubmatch(text)
	if header != nil {
		text = text[len(header[0]):]
	}
	if header == nil || !strings.EqualFold(header[1], "jinja") {
		return strings.NewReplacer("${hostname}", short, "$hostname", short, "${fqdn}", fqdn, "$fqdn", fqdn).Replace(text), true
	}
	text = jinjaVariable().ReplaceAllStringFunc(jinjaComment().ReplaceAllString(text, ""), func(variable string) string {
		if strings.Contains(variable, "fqdn") {
			return fqdn
		}
		return short
	})
	return text, !strings.Contains(text, "{{") && !strings.Contains(text, "{%") && !strings.Contains(text, "{#")
}
