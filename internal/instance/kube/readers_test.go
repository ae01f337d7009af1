package kube

import (
	"fmt"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"
)

func kubeconfigText(server, trust, user string) string {
	return fmt.Sprintf(`current-context: node
contexts:
- {name: unused, context: {cluster: unused, user: unused}}
- {name: node, context: {cluster: ours, user: us}}
clusters:
- {name: unused, cluster: {server: "https://127.0.0.1:2"}}
- {name: ours, cluster: {server: %q, %s}}
users:
- {name: unused, user: {token: unused-secret}}
- {name: us, user: %s}
`, server, trust, user)
}

var soundKubeconfig = kubeconfigText("https://127.0.0.1:1", "certificate-authority-data: Y2E=", "{token: a-secret}")

func TestKubeconfig(t *testing.T) {
	edit := func(from, to string) string { return strings.Replace(soundKubeconfig, from, to, 1) }
	for _, text := range []string{soundKubeconfig, "\ufeff\r\n" + strings.ReplaceAll(soundKubeconfig, "\n", "\r\n"), edit(`"https://127.0.0.1:1"`, `"127.0.0.1:1"`)} {
		config, err := parseKubeconfig([]byte(text))
		if server, _ := config.cluster.url(); err != nil || server.String() != "https://127.0.0.1:1" || config.user.Token != "a-secret" || string(config.cluster.CA) != "ca" {
			t.Errorf("%q: got %+v, %v", text, config, err)
		}
	}
	for text, want := range map[string]string{
		edit("a-secret}", "a-secret"):                     "not valid YAML (line",
		edit("context: node", "context: gone"):            "no current context",
		edit("name: us,", "name: them,"):                  "lacks the user",
		edit("Y2E=", "secret!"):                           "bad base64 (from line 7)",
		edit("https://127.0.0.1:1", "http://127.0.0.1:1"): "not an https URL",
		edit("https://127.0.0.1:1", ""):                   "not an https URL",
	} {
		if _, err := parseKubeconfig([]byte(text)); !Final(err) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("got %v, want a final %q", err, want)
		}
	}
	if _, err := parseKubeconfig(nil); err == nil || Final(err) {
		t.Errorf("an empty file: got %v", err)
	}
}

func TestHostnameOverride(t *testing.T) {
	for text, want := range map[string]string{
		"NODEADM_KUBELET_ARGS=--v=2":                                             "",
		"NODEADM_KUBELET_ARGS=--hostname-override":                               "",
		"NODEADM_KUBELET_ARGS=--hostname-override=a --hostname-override=":        "",
		"A=b\r\nNODEADM_KUBELET_ARGS=\"--v=2 \\\r\n--hostname-override=a\"\r\n":  "a",
		"NODEADM_KUBELET_ARGS=--hostname-override=a\nB=--hostname-override=b":    "a",
		"#NODEADM_KUBELET_ARGS=--hostname-override=a":                            "",
		"NODEADM_KUBELET_ARGS=--hostname-override=a\nNODEADM_KUBELET_ARGS=--v=2": "",
	} {
		if got := hostnameOverride([]byte(text)); got != want {
			t.Errorf("%q: got %q", text, got)
		}
	}
	forms := rapid.SampledFrom([]string{" --hostname-override=%s", " --hostname-override %s --v=2", ` --hostname_override="%s"`})
	rapid.Check(t, func(t *rapid.T) {
		text, last := "NODEADM_KUBELET_ARGS=", ""
		for _, last = range rapid.SliceOf(rapid.StringMatching(`[a-z0-9][a-z0-9.-]*`)).Draw(t, "names") {
			text += fmt.Sprintf(forms.Draw(t, "form"), last)
		}
		if got := hostnameOverride([]byte(text)); got != last {
			t.Fatalf("%q: got %q", text, got)
		}
	})
}

func FuzzKubeconfig(f *testing.F) {
	f.Add([]byte(soundKubeconfig))
	f.Add([]byte(kubeconfigText("host", "proxy-url: x", "{exec: {command: a, args: [b], env: [{name: c, value: d}]}}")))
	f.Fuzz(func(t *testing.T, data []byte) {
		config, err := parseKubeconfig(data)
		if err != nil {
			if !strings.Contains(err.Error(), kubeconfigPath) || strings.Contains(err.Error(), "secret") {
				t.Fatalf("got %v", err)
			}
		} else if server, err := config.cluster.url(); err != nil || server.Scheme != "https" {
			t.Fatalf("accepted the server %q", config.cluster.Server)
		}
	})
}

func FuzzHostnameOverride(f *testing.F) {
	f.Add([]byte("A=b\nNODEADM_KUBELET_ARGS=--hostname-override=a --hostname-override 'b'"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if name := hostnameOverride(data); strings.ContainsFunc(name, unicode.IsSpace) || strings.ContainsAny(name, `"'`) {
			t.Fatalf("got %q", name)
		}
	})
}
