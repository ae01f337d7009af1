package kube

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/liftoff/liftoff/internal/instance/host"
)

const (
	requestTimeout = 10 * time.Second
	maxReply       = 4 << 20
)

type proxyFunc = func(*http.Request) (*url.URL, error)

// getNode asks by name, since a kubelet may read no other Node than its own.
func getNode(ctx context.Context, h host.Host, proxy proxyFunc, config kubeconfig, name string) (node, error) {
	server, err := config.cluster.url()
	if err != nil {
		return node{}, err
	}
	transport, err := config.cluster.transport(proxy)
	if err != nil {
		return node{}, err
	}
	who, err := credentialFor(ctx, h, proxy, config)
	if err != nil {
		return node{}, err
	}
	transport.TLSClientConfig.Certificates = who.certificates
	code, body, err := get(ctx, transport, server.JoinPath("api/v1/nodes", name), who.token)
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return node{}, fmt.Errorf("the API server %s is not trusted (is the cluster's CA right?)%s", server.Host, detail(err.Error()))
	} else if err != nil {
		return node{}, fmt.Errorf("the API server %s cannot be reached%s", server.Host, detail(who.hideIn(err.Error())))
	}
	if code == http.StatusUnauthorized {
		issued.Delete(cacheKey(h, config))
	}
	if code != http.StatusOK {
		return node{}, refusal(code, body, name, who)
	}
	var own node
	if json.Unmarshal(body, &own) != nil || own.Kind != "Node" || own.Metadata.Name != name {
		return node{}, fmt.Errorf("the API server's answer is not the node %s", name)
	}
	return own, nil
}

func refusal(code int, body []byte, name string, who credential) error {
	var status struct{ Reason, Message string }
	_ = json.Unmarshal(body, &status) // What stands in front of the server may answer in HTML.
	said := detail(who.hideIn(status.Message))
	switch {
	case code == http.StatusNotFound && status.Reason == "NotFound":
		return fmt.Errorf("the node %s is not registered", name)
	case code == http.StatusUnauthorized:
		return errors.New("the API server answers 401 Unauthorized: the node's role is not mapped in the cluster (it needs an access entry, or a line in aws-auth)")
	case code == http.StatusForbidden:
		return fmt.Errorf("the API server answers 403 Forbidden (the node's role must map to system:node:%s in the group system:nodes)%s", name, said)
	}
	return fmt.Errorf("the API server answers %d %s%s", code, http.StatusText(code), said)
}

// get follows no redirect, so the credential goes to one server alone.
func get(ctx context.Context, transport *http.Transport, address *url.URL, token string) (int, []byte, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return 0, nil, errors.New("its URL is not valid")
	}
	request.Header.Set("Accept", "application/json")
	request.Header.Set("User-Agent", "liftoff")
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReply))
	return response.StatusCode, body, err
}

func (c cluster) transport(proxy proxyFunc) (*http.Transport, error) {
	trust := &tls.Config{ServerName: c.ServerName, InsecureSkipVerify: c.Insecure}
	if len(c.CA) > 0 {
		trust.RootCAs = x509.NewCertPool()
		if !trust.RootCAs.AppendCertsFromPEM(c.CA) {
			return nil, finalf("the cluster's CA in %s is not a PEM certificate", kubeconfigPath)
		}
	}
	if c.ProxyURL != "" {
		through, err := url.Parse(c.ProxyURL)
		if err != nil {
			return nil, finalf("the proxy-url in %s is not a URL", kubeconfigPath)
		}
		proxy = http.ProxyURL(through)
	}
	return &http.Transport{Proxy: proxy, TLSClientConfig: trust, TLSHandshakeTimeout: requestTimeout, DisableKeepAlives: true}, nil
}
