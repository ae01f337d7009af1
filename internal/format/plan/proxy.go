package plan

import (
	"cmp"
	"strings"
)

// alwaysDirect are the hosts that no proxy can reach on an instance's behalf.
const alwaysDirect = "localhost,127.0.0.1,::1,169.254.169.254,fd00:ec2::254"

// IsSet reports whether there is a proxy.
func (p Proxy) IsSet() bool { return p.HTTPS.IsSet() || p.HTTP.IsSet() }

// Settings are the values of https_proxy, http_proxy and no_proxy. A spec that
// gives one proxy has it carry both schemes.
func (p Proxy) Settings() (https, http, noProxy string) {
	direct := []string{alwaysDirect}
	for _, host := range p.NoProxy {
		direct = append(direct, host.Text)
	}
	return cmp.Or(p.HTTPS.Text, p.HTTP.Text), cmp.Or(p.HTTP.Text, p.HTTPS.Text), strings.Join(direct, ",")
}

// Environment has the variables in both letter cases, as programs differ.
func (p Proxy) Environment() []string {
	if !p.IsSet() {
		return nil
	}
	https, http, noProxy := p.Settings()
	return []string{
		"https_proxy=" + https, "http_proxy=" + http, "no_proxy=" + noProxy,
		"HTTPS_PROXY=" + https, "HTTP_PROXY=" + http, "NO_PROXY=" + noProxy,
	}
}
