package kube

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/liftoff/liftoff/internal/base/redact"
	"github.com/liftoff/liftoff/internal/instance/host"
)

// expiryMargin keeps a credential from running out on its way to the server.
const expiryMargin = 10 * time.Second

type credential struct {
	token        string
	certificates []tls.Certificate
	// expires is zero for a credential that lasts until it is refused.
	expires time.Time
}

// issued holds what plugins have printed, by cacheKey: a run takes about a second.
var issued sync.Map

func cacheKey(h host.Host, config kubeconfig) string {
	key, _ := json.Marshal([]any{h.Root, config.cluster, config.user.Exec})
	return string(key)
}

func credentialFor(ctx context.Context, h host.Host, proxy proxyFunc, config kubeconfig) (credential, error) {
	static, err := staticCredential(h, config.user)
	if err != nil || config.user.Exec == nil || static.token != "" || static.certificates != nil {
		return static, err
	}
	key := cacheKey(h, config)
	cached, _ := issued.Load(key)
	if c, ok := cached.(credential); ok && (c.expires.IsZero() || time.Until(c.expires) > expiryMargin) {
		return c, nil
	}
	fresh, err := config.user.Exec.run(ctx, h, proxy, config.cluster)
	if err == nil {
		issued.Store(key, fresh)
	}
	return fresh, err
}

// staticCredential is read each time, because the kubelet rotates its files.
func staticCredential(h host.Host, u user) (credential, error) {
	token, tokenErr := dataOrFile(h, []byte(u.Token), u.TokenFile)
	certificate, certificateErr := dataOrFile(h, u.Certificate, u.CertificateFile)
	key, keyErr := dataOrFile(h, u.Key, u.KeyFile)
	if err := cmp.Or(tokenErr, certificateErr, keyErr); err != nil {
		return credential{}, fmt.Errorf("the kubelet's credential cannot be read: %w", err)
	}
	return newCredential(string(token), certificate, key)
}

func newCredential(token string, certificate, key []byte) (credential, error) {
	c := credential{token: strings.TrimSpace(token)}
	if len(certificate) > 0 || len(key) > 0 {
		pair, err := tls.X509KeyPair(certificate, key)
		if err != nil {
			return credential{}, errors.New("the kubelet's client certificate and key are not a valid pair")
		}
		c.certificates = []tls.Certificate{pair}
	}
	return c, nil
}

func (c credential) hideIn(text string) string {
	if c.token == "" {
		return text
	}
	return strings.ReplaceAll(text, c.token, redact.Mark)
}
