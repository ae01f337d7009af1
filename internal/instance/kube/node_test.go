//go:build unix

package kube

import (
	"context"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

const (
	nowhere   = "http://127.0.0.1:1"
	isReady   = `{"type": "MemoryPressure", "status": "False"}, {"type": "Ready", "status": "True"}`
	execUser  = `{exec: {apiVersion: client.authentication.k8s.io/v1beta1, command: get-token, args: [eks, "a b"], env: [{name: FROM_CONFIG, value: one}]}}`
	trustFile = "certificate-authority: /etc/kubernetes/pki/ca.crt"
)

// machine is a node's files. Its plugin records each run, then runs /answer.
type machine struct {
	host.Host
	t *testing.T
}

func newMachine(t *testing.T, server string, ca []byte) machine {
	t.Helper()
	t.Setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", nowhere)
	t.Setenv("AWS_ENDPOINT_URL", nowhere)
	t.Setenv("https_proxy", "")
	t.Setenv("HTTPS_PROXY", "")
	h, err := host.At(t.TempDir())
	must(t, err)
	m := machine{h, t}
	m.write(bootIDPath, "this-boot\n")
	m.write(hostnamePath, "other\n")
	m.write(environmentPath, "NODEADM_KUBELET_ARGS=--hostname-override=other --v=2 --hostname-override="+ownName)
	m.write("/etc/kubernetes/pki/ca.crt", string(ca))
	m.write("/usr/bin/get-token", `#!/bin/sh
cd "${0%/usr/bin/*}"
echo "$#|$2|$FROM_CONFIG|$AWS_ENDPOINT_URL|$https_proxy|$KUBERNETES_EXEC_INFO" >>runs
. ./answer
`)
	m.configure(server, trustFile, execUser)
	m.answer(`{"token": "own-secret"}`)
	return m
}

func (m machine) write(name, text string) { must(m.t, m.WriteFile(name, []byte(text), 0o700)) }

func (m machine) configure(server, trust, user string) {
	m.write(kubeconfigPath, kubeconfigText(server, trust, user))
}

func (m machine) answer(status string) {
	m.write("/answer", `printf %s '{"apiVersion": "client.authentication.k8s.io/v1beta1", "kind": "ExecCredential", "status": `+status+`}'`)
}

func (m machine) runs() []string {
	data, _ := m.ReadFile("/runs")
	return strings.Split(strings.TrimSpace(string(data)), "\n")
}

// expect takes a part of each check's error, or "" if it holds.
func (m machine) expect(registered, ready string) {
	m.t.Helper()
	expectPassing(m.t, Registered(m.t.Context(), m.Host, nil), registered)
	expectPassing(m.t, Ready(m.t.Context(), m.Host, nil), ready)
}

// expectPassing wants an error that waiting may mend and that shows no token.
func expectPassing(t *testing.T, err error, want string) {
	t.Helper()
	if got := fmt.Sprint(err); (err == nil) != (want == "") || !strings.Contains(got, want) || strings.Contains(got, "secret") || Final(err) {
		t.Errorf("got %v (final: %t), want %q", err, Final(err), want)
	}
}

func TestAgainstAPIServer(t *testing.T) {
	guesttest.Slow(t)
	s := startAPIServer(t)

	t.Run("joining", func(t *testing.T) {
		m := newMachine(t, s.url, s.ca.certificatePEM)
		m.expect("the node "+ownName+" is not registered", "is not registered")
		s.putNode(t, "earlier-boot", isReady)
		m.expect("earlier boot or instance", "earlier boot or instance")
		s.putNode(t, "this-boot", "")
		m.expect("", "no Ready condition")
		s.putNode(t, "this-boot", `{"type": "DiskPressure", "status": "True"}, {"type": "Ready", "status": "False", "reason": "KubeletNotReady", "message": "no CNI\nyet"}`)
		m.expect("", `is not Ready: KubeletNotReady: no CNI\nyet`)
		s.putNode(t, "this-boot", `{"type": "Ready", "status": "Unknown"}`)
		m.expect("", "is not Ready: Ready=Unknown")
		s.putNode(t, "", isReady)
		m.expect("", "")
		s.putNode(t, "this-boot", isReady)
		m.expect("", "")
		want := `2|a b|one|` + nowhere + `||{"apiVersion":"client.authentication.k8s.io/v1beta1","kind":"ExecCredential","spec":{"interactive":false}}`
		if runs := m.runs(); len(runs) != 1 || runs[0] != want {
			t.Errorf("the plugin's runs: %q", runs)
		}
	})

	s.putNode(t, "this-boot", isReady)

	t.Run("forbidden", func(t *testing.T) {
		m := newMachine(t, s.url, s.ca.certificatePEM)
		m.answer(`{"token": "other-secret"}`)
		m.expect("403 Forbidden", `User "system:node:other" cannot get`)
	})

	t.Run("a refused credential is fetched again", func(t *testing.T) {
		m := newMachine(t, s.url, s.ca.certificatePEM)
		m.answer(`{"token": "unmapped-secret"}`)
		m.expect("401 Unauthorized", "role is not mapped")
		m.answer(`{"token": "own-secret"}`)
		m.expect("", "")
	})

	t.Run("expiry", func(t *testing.T) {
		for left, want := range map[time.Duration]int{time.Second: 2, time.Hour: 1} {
			m := newMachine(t, s.url, s.ca.certificatePEM)
			m.answer(`{"token": "own-secret", "expirationTimestamp": "` + time.Now().Add(left).Format(time.RFC3339) + `"}`)
			if m.expect("", ""); len(m.runs()) != want {
				t.Errorf("with %s left: %d runs", left, len(m.runs()))
			}
		}
	})

	t.Run("other credentials", func(t *testing.T) {
		own := newIdentity(t, pkix.Name{CommonName: "system:node:" + ownName, Organization: []string{"system:nodes"}}, &s.ca)
		m, encode := newMachine(t, s.url, s.ca.certificatePEM), base64.StdEncoding.EncodeToString
		status, err := json.Marshal(map[string]string{"clientCertificateData": string(own.certificatePEM), "clientKeyData": string(own.keyPEM)})
		must(t, err)
		m.answer(string(status))
		m.write("/var/lib/kubelet/pki/current.pem", string(own.certificatePEM)+string(own.keyPEM))
		m.write("/token", "own-secret\n")
		for _, user := range []string{
			execUser,
			"{tokenFile: /token}",
			"{client-certificate: /var/lib/kubelet/pki/current.pem, client-key: pki/current.pem}",
			fmt.Sprintf("{client-certificate-data: %s, client-key-data: %s}", encode(own.certificatePEM), encode(own.keyPEM)),
		} {
			m.configure(s.url, "certificate-authority-data: "+encode(s.ca.certificatePEM), user)
			m.expect("", "")
		}
	})

	t.Run("hostname", func(t *testing.T) {
		m := newMachine(t, s.url, s.ca.certificatePEM)
		must(t, m.Remove(environmentPath))
		m.write(hostnamePath, strings.ToUpper(ownName)+"\n")
		m.expect("", "")
	})

	t.Run("wrong CA", func(t *testing.T) {
		newMachine(t, s.url, newIdentity(t, pkix.Name{CommonName: "another"}, nil).certificatePEM).expect("is not trusted", "is not trusted")
	})
}

func TestBrokenPlugins(t *testing.T) {
	for script, want := range map[string]string{
		"echo >&2; echo Unable to locate credentials >&2; exit 253":                       "failed (exit status 253): Unable to locate credentials",
		`echo '{"status": {"token": "a-secret"}}'; echo bad a-secret >&2; exit 1`:         "bad ***",
		"echo k8s-aws-v1.secret" + strings.Repeat("x", 40) + " //me:secret@p >&2; exit 1": "*** //***p",
		"echo a-secret": "printed no ExecCredential",
		`echo '{"apiVersion": "v0", "status": {"token": "a-secret"}}'`: "another apiVersion",
		"exec yes secret": "printed more than 256 KiB",
	} {
		m := newMachine(t, "https://127.0.0.1:1", nil)
		m.write("/answer", script)
		m.expect(want, want)
	}

	m := newMachine(t, "https://127.0.0.1:1", nil)
	m.write("/answer", "exec sleep 60")
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	expectPassing(t, Ready(ctx, m.Host, nil), "did not finish in time")
	must(t, m.Remove("/usr/bin/get-token"))
	m.expect("get-token is not installed", "get-token is not installed")
	must(t, m.Remove(kubeconfigPath))
	m.expect("has no "+kubeconfigPath+" yet", "yet")
}

func TestProxyServesPluginAndRequest(t *testing.T) {
	asked := make(chan string, 1)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked <- r.Method + " " + r.Host
		w.WriteHeader(http.StatusBadGateway)
	}))
	defer proxy.Close()
	m := newMachine(t, "https://127.0.0.1:1", nil)
	err := Ready(t.Context(), m.Host, func(*http.Request) (*url.URL, error) { return url.Parse(proxy.URL) })
	expectPassing(t, err, "cannot be reached: Bad Gateway")
	if len(asked) != 1 || <-asked != "CONNECT 127.0.0.1:1" || !strings.Contains(m.runs()[0], "|"+proxy.URL+"|") {
		t.Errorf("the proxy was not used by both; the plugin's runs: %q", m.runs())
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
