package nodeconfig

import (
	"bytes"
	"encoding/base64"
	"encoding/pem"
	"net"
	"net/url"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/rule"
)

// clusterFields are what a node needs to join.
var clusterFields = []string{"name", "apiServerEndpoint", "certificateAuthority", "cidr"}

// CheckCluster checks the value of a field, named as it is under spec.cluster.
func CheckCluster(field, value string, at diag.Position) diag.Findings {
	found := func(severity diag.Severity, format string, args ...any) diag.Findings {
		source := map[string]string{
			"name": "name", "apiServerEndpoint": "endpoint", "certificateAuthority": "certificateAuthority.data", "cidr": "kubernetesNetworkConfig",
		}[field]
		return diag.Findings{rule.InvalidCluster.As(severity).At(at, "copy it from cluster."+source+" in the output of aws eks describe-cluster", format, args...)}
	}
	if ref.In(value) {
		return nil
	}
	switch field {
	case "name":
		if len(value) > 100 || !consistsOf(value, "-_") || !isAlphanumeric(rune(value[0])) {
			return found(diag.Error, "%.120q is not the name of an EKS cluster", value)
		}
	case "apiServerEndpoint":
		address, hasScheme := value, strings.Contains(value, "://")
		if !hasScheme {
			address = "https://" + value
		}
		switch parsed, err := url.Parse(address); {
		case err != nil || parsed.Hostname() == "" || parsed.Scheme != "https" && parsed.Scheme != "http":
			return found(diag.Error, "the cluster's endpoint is not an https URL")
		case !hasScheme || parsed.Scheme != "https":
			return found(diag.Warning, "the cluster's endpoint does not start with https://")
		}
	case "certificateAuthority":
		if severity, fault := certificateFault(value); fault != "" {
			return found(severity, "the cluster's certificate %s", fault)
		}
	case "cidr":
		if _, _, err := net.ParseCIDR(value); err != nil {
			return found(diag.Error, "%.60q is not a service CIDR, such as 10.100.0.0/16", value)
		}
	}
	return nil
}

func certificateFault(value string) (diag.Severity, string) {
	const begin = "-----BEGIN"
	decoded, err := base64.StdEncoding.DecodeString(value)
	twice, _ := base64.StdEncoding.DecodeString(string(decoded))
	switch block, _ := pem.Decode(decoded); {
	case strings.Contains(value, begin):
		return diag.Error, "is PEM, and must be the base64 of that"
	case err != nil || len(decoded) == 0:
		return diag.Error, "is not padded base64"
	case bytes.Contains(twice, []byte(begin)):
		return diag.Error, "is base64-encoded twice"
	case block == nil || block.Type != "CERTIFICATE":
		return diag.Warning, "does not decode to a whole PEM certificate"
	}
	return "", ""
}

func isAlphanumeric(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}

// consistsOf reports whether text is one or more letters, digits and signs.
func consistsOf(text, signs string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return !isAlphanumeric(r) && !strings.ContainsRune(signs, r) })
}
