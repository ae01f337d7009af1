//go:build linux

package standalone

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/format/ccsubset"
	"github.com/liftoff/liftoff/internal/instance/host"
)

func machineWithFiles(t *testing.T, files map[string]string) *Machine {
	t.Helper()
	h, err := host.At(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range files {
		if err := h.WriteFile(name, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return &Machine{Toolbox: host.Toolbox{Host: h, Note: func(string) {}}}
}

func TestWantedHostname(t *testing.T) {
	const dns = "ip-1.ec2.internal"
	for _, c := range []struct {
		system, dns string
		names       ccsubset.Names
		want        string
	}{
		{"ID=debian", dns, ccsubset.Names{}, "ip-1"},
		{"ID=debian", "10.0.0.1", ccsubset.Names{}, "ip-10-0-0-1"},
		{"ID=debian", "", ccsubset.Names{}, ""},
		{"ID=rocky\r\nID_LIKE='rhel centos'\r\n", dns, ccsubset.Names{}, dns},
		{"ID=amzn", dns, ccsubset.Names{PreferFQDN: new(false)}, "ip-1"},
		{"ID=amzn", dns, ccsubset.Names{Hostname: "web"}, "web"},
		{"ID=amzn", dns, ccsubset.Names{Hostname: "web", FQDN: "a.b"}, "a.b"},
		{"ID=amzn", "ip-1." + strings.Repeat("a", 60), ccsubset.Names{}, "ip-1"},
	} {
		m := machineWithFiles(t, map[string]string{"/etc/os-release": c.system})
		m.Instance.Hostname, m.Settings.Names = c.dns, c.names
		if got := m.wantedHostname(); got != c.want {
			t.Errorf("%+v gives %q", c, got)
		}
	}
}

func TestHostsTemplates(t *testing.T) {
	for template, want := range map[string]string{
		"## template:jinja\n{# a\n{{ b }} -#}\n\n1 {{ fqdn }} {{hostname}}\n": "1 a.b a\n",
		"\ufeff## template: Jinja\r\n1 {#- a #}\r\n2\r\n":                     "12\n",
		"1 $fqdn ${hostname}\n":                       "1 a.b a\n",
		"## template:jinja\n{% if a %}1{% endif %}\n": "",
		"## template:jinja\n{{ v1.region }}\n":        "",
	} {
		if got, complete := fillHostsTemplate(template, "a", "a.b"); complete != (want != "") || complete && got != want {
			t.Errorf("%q gives %q, %v", template, got, complete)
		}
	}
}

func TestTimezoneMustExist(t *testing.T) {
	m := machineWithFiles(t, map[string]string{"/usr/share/zoneinfo/Asia/Seoul": "TZif"})
	for _, m.Settings.Timezone = range []string{"Asia", "Asia/Sole"} {
		if err := m.setTimezone()(t.Context()); err == nil || m.Host.Exists("/etc/localtime") {
			t.Errorf("%s gives %v", m.Settings.Timezone, err)
		}
	}
}

func TestPasswordAuthenticationGoesWhereItCounts(t *testing.T) {
	const yes, no = "PasswordAuthentication yes\n", "PasswordAuthentication no\n"
	for before, after := range map[string]string{
		"UsePAM yes":                            "UsePAM yes\n" + no,
		"#" + yes + "match user a\n" + yes:      "#" + yes + no + "match user a\n" + yes,
		" passwordauthentication=\"yes\" #\r\n": no,
		yes + "Include sshd_config.d/*.conf\n":  no + "Include sshd_config.d/*.conf\n",
		"Include /etc/ssh/sshd_config\n":        "Include /etc/ssh/sshd_config\n" + no,
	} {
		if os.Geteuid() != 0 && strings.Contains(before, "*.conf") {
			t.Log("only root can make the drop-in")
			continue
		}
		m := machineWithFiles(t, map[string]string{sshdConfigFile: before})
		err := m.setPasswordAuthentication(t.Context(), "no")
		if got, _ := os.ReadFile(filepath.Join(m.Host.Root, sshdConfigFile)); err != nil || string(got) != after {
			t.Errorf("%q becomes %q, %v", before, got, err)
		}
	}
}

func FuzzSystemFileEdits(f *testing.F) {
	f.Add("# a\nno-pty ssh-rsa AAAA old\r\nssh-rsa BBBB\n127.0.0.1 a.b # a\nKey=\"a b\" c\nMatch all")
	f.Add("## template:jinja\n{#- #}{{fqdn}}")
	f.Fuzz(func(t *testing.T, old string) {
		keys := []ccsubset.AuthorizedKey{{Type: "ssh-rsa", Data: "AAAA"}, {Options: "pty", Type: "ssh-rsa", Data: "AAAA"}}
		if once := withKeys(old, keys); withKeys(once, keys) != once || !strings.Contains("\n"+once, "\nssh-rsa AAAA\npty ssh-rsa AAAA\n") {
			t.Errorf("the keys become %q", once)
		}
		entry := []string{"127.0.0.1", "a.b", "a"}
		if once := withHostsEntry(old, entry); withHostsEntry(once, entry) != once || !strings.HasPrefix(once, old) {
			t.Errorf("the hosts become %q", once)
		}
		if all, end := parseDirectives("", old); end > strings.Count(withLastBreak(old), "\n") || len(all) > 0 && all[len(all)-1].line >= end {
			t.Errorf("%v ends at line %d", all, end)
		}
		if text, complete := fillHostsTemplate("## template:jinja\n"+old, "a", "a.b"); complete && strings.Contains(text, "{{") {
			t.Errorf("the template becomes %q", text)
		}
	})
}
