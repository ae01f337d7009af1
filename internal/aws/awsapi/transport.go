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
	transport := t.base()
	transport.DisableKeepAlives = true
	if request.URL.Scheme == "https" {
		transport.TLSClientConfig = currentTLS()
	}
	return transport.RoundTrip(request)
}

func (t Transport) base() *http.Transport {
	return &http.Transport{
		Proxy:                 t.Proxy,
		DialContext:           (&net.Dialer{Timeout: cmp.Or(t.Patience, dialTimeout)}).DialContext,
		TLSHandshakeTimeout:   cmp.Or(t.Patience, answerTimeout),
		ResponseHeaderTimeout: cmp.Or(t.Patience, answerTimeout),
		DisableCompression:    true,
	}
}

// Pooled is t for thousands of requests. It reads the CA bundle once, and keeps up to that
// many connections to each host.
func (t Transport) Pooled(connections int) http.RoundTripper {
	transport := t.base()
	transport.TLSClientConfig, transport.MaxIdleConnsPerHost, transport.IdleConnTimeout = currentTLS(), connections, answerTimeout
	return transport
}

// KeepingConnections returns a client whose Transport is pooled. One of the caller's own stays as it is.
func (c *Client) KeepingConnections(connections int) *Client {
	own, ok := c.config.HTTPClient.Transport.(Transport)
	if !ok {
		return c
	}
	other, pooled := *c, *c.config.HTTPClient
	pooled.Transport, other.config.HTTPClient = own.Pooled(connections), &pooled
	return &other
}

func currentTLS() *tls.Config {
	return &tls.Config{RootCAs: currentRoots(), MinVersion: tls.VersionTLS12}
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
