//go:build unix

package kube

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/liftoff/liftoff/internal/base/logtail"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

const (
	ownName = "ip-10-0-0-7.eu-west-1.compute.internal"
	tokens  = "admin-secret,admin,1,system:masters\n" +
		"own-secret,system:node:" + ownName + ",2,system:nodes\n" +
		"other-secret,system:node:other,3,system:nodes\n"
)

// apiServer is a kube-apiserver with its etcd, both on loopback. It has no
// webhook, extension or kubelet to call.
type apiServer struct {
	url   string
	ca    identity
	admin *http.Transport
}

func startAPIServer(t *testing.T) apiServer {
	t.Helper()
	home, _ := os.UserHomeDir()
	bin := filepath.Join(cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(home, ".cache")), "liftoff", "tools", "kubernetes", "bin")
	for _, program := range []string{"etcd", "kube-apiserver"} {
		if _, err := os.Stat(filepath.Join(bin, program)); err != nil {
			guesttest.Skip(t, program+" is not installed: run scripts/install-tools.sh with micromamba on the PATH")
		}
	}
	dir, ca, ports := t.TempDir(), newIdentity(t, pkix.Name{CommonName: "cluster"}, nil), freePorts(t, 3)
	for name, data := range map[string][]byte{"ca.crt": ca.certificatePEM, "ca.key": ca.keyPEM, "tokens.csv": []byte(tokens)} {
		must(t, os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}
	logPath := filepath.Join(dir, "log")
	log, err := os.Create(logPath)
	must(t, err)
	defer log.Close()
	exited := make(chan error, 2)
	start := func(program string, args ...string) {
		cmd := exec.CommandContext(t.Context(), filepath.Join(bin, program), args...)
		cmd.Dir, cmd.Stdout, cmd.Stderr = dir, log, log
		cmd.Env = []string{"AWS_EC2_METADATA_SERVICE_ENDPOINT=" + nowhere, "AWS_ENDPOINT_URL=" + nowhere}
		must(t, cmd.Start())
		done := make(chan struct{})
		go func() { exited <- cmd.Wait(); close(done) }()
		t.Cleanup(func() { <-done }) // The end of the test's context has killed it.
	}
	etcd, peer := "http://127.0.0.1:"+ports[0], "http://127.0.0.1:"+ports[1]
	start("etcd", "--data-dir=data", "--listen-client-urls="+etcd, "--advertise-client-urls="+etcd,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer)
	start("kube-apiserver", "--etcd-servers="+etcd, "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--secure-port="+ports[2],
		"--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.100.0.0/24", "--authorization-mode=Node,RBAC",
		"--tls-cert-file=ca.crt", "--tls-private-key-file=ca.key", "--client-ca-file=ca.crt", "--token-auth-file=tokens.csv",
		"--service-account-issuer=liftoff", "--service-account-key-file=ca.crt", "--service-account-signing-key-file=ca.key")

	s := apiServer{url: "https://127.0.0.1:" + ports[2], ca: ca}
	s.admin, err = cluster{CA: ca.certificatePEM}.transport(nil)
	must(t, err)
	for deadline := time.After(2 * time.Minute); s.call(t, http.MethodGet, "/readyz", "") != http.StatusOK; {
		select {
		case err := <-exited:
			t.Fatalf("a server ended: %v\n%s", err, logtail.End(logPath))
		case <-deadline:
			t.Fatalf("the API server did not become ready:\n%s", logtail.End(logPath))
		case <-time.After(200 * time.Millisecond):
		}
	}
	return s
}

// call is the status of a request by the administrator, or 0 without an answer.
func (s apiServer) call(t *testing.T, method, path, body string) int {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, s.url+path, strings.NewReader(body))
	must(t, err)
	request.Header = http.Header{"Authorization": {"Bearer admin-secret"}, "Content-Type": {"application/json"}}
	response, err := (&http.Client{Transport: s.admin, Timeout: 30 * time.Second}).Do(request)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	return response.StatusCode
}

func (s apiServer) putNode(t *testing.T, bootID, conditions string) {
	t.Helper()
	s.call(t, http.MethodDelete, "/api/v1/nodes/"+ownName, "")
	body := fmt.Sprintf(`{"metadata": {"name": %q}, "status": {"nodeInfo": {"bootID": %q}, "conditions": [%s]}}`, ownName, bootID, conditions)
	if code := s.call(t, http.MethodPost, "/api/v1/nodes", body); code != http.StatusCreated {
		t.Fatalf("creating the node: %d", code)
	}
}

func freePorts(t *testing.T, count int) (ports []string) {
	t.Helper()
	for range count {
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
		must(t, err)
		defer listener.Close()
		_, port, _ := net.SplitHostPort(listener.Addr().String())
		ports = append(ports, port)
	}
	return ports
}

type identity struct {
	certificate            *x509.Certificate
	key                    *ecdsa.PrivateKey
	certificatePEM, keyPEM []byte
}

// newIdentity makes a CA if there is no issuer.
func newIdentity(t *testing.T, subject pkix.Name, issuer *identity) identity {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	made := identity{key: key, certificate: &x509.Certificate{
		Subject: subject, IsCA: issuer == nil, BasicConstraintsValid: true, IPAddresses: []net.IP{{127, 0, 0, 1}},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
	}}
	issuer = cmp.Or(issuer, &made)
	certificate, err := x509.CreateCertificate(rand.Reader, made.certificate, issuer.certificate, key.Public(), issuer.key)
	must(t, err)
	private, err := x509.MarshalECPrivateKey(key)
	must(t, err)
	made.certificatePEM = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})
	made.keyPEM = pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: private})
	return made
}
