package awsapi

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"net/url"
	"os"
	"time"
)

const (
	dialTimeout   = 5 * time.Second
	answerTimeout = 15 * time.Second
)

// Transport reads the CA bundle at each request. Go reads it once per process,
// which is before a boot has installed its own CAs.
type Transport struct {
	Proxy func(*http.Request) (*url.URL, error)
	// Patience replaces the limits on connecting and on waiting for an answer.
	Patience time.Duration
}

// RoundTrip makes a connection of its own for the request.
func (t Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	transport := &http.Transport{
		Proxy:                 t.Proxy,
		DialContext:           (&net.Dialer{Timeout: cmp.Or(t.Patience, dialTimeout)}).DialContext,
		TLSHandshakeTimeout:   cmp.Or(t.Patience, answerTimeout),
		ResponseHeaderTimeout: cmp.Or(t.Patience, answerTimeout),
		DisableKeepAlives:     true,
		DisableCompression:    true,
	}
	if request.URL.Scheme == "https" {
		transport.TLSClientConfig = &tls.Config{RootCAs: currentRoots(), MinVersion: tls.VersionTLS12}
	}
	return transport.RoundTrip(request)
}

// currentRoots is nil, and so the platform's own store, where no bundle exists.
func currentRoots() *x509.CertPool {
	for _, bundle := range []string{
		os.Getenv("AWS_CA_BUNDLE"),
		os.Getenv("SSL_CERT_FILE"),
		"/etc/ssl/certs/ca-certificates.crt",
		"/etc/pki/tls/certs/ca-bundle.crt",
		"/etc/ssl/ca-bundle.pem",
	} {
		roots := x509.NewCertPool()
		if pem, err := os.ReadFile(bundle); err == nil && roots.AppendCertsFromPEM(pem) {
			return roots
		}
	}
	return nil
}
