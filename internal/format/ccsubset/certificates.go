package ccsubset

import (
	"encoding/asn1"
	"encoding/pem"
	"strings"
)

// Certificates is how the machine's trust in certificate authorities is to change.
type Certificates struct {
	// Trusted is PEM texts, each of one certificate or more.
	Trusted        []string
	RemoveDefaults bool
	// Refresh asks for the trust store to be rebuilt. The key alone does that, which
	// takes in certificates that came by write_files.
	Refresh bool
}

func readCertificates(top value) Certificates {
	v := top.get("ca_certs", "ca-certs")
	certificates := Certificates{Refresh: v.isSet(), RemoveDefaults: v.get("remove_defaults", "remove-defaults").flag(false)}
	for _, entry := range v.get("trusted").oneOrMore() {
		switch text := entry.text(); {
		case !entry.isSet():
			entry.emptyEntry()
		case !holdsOnlyCertificates(text):
			entry.invalid("paste it whole into a | block, from BEGIN CERTIFICATE to END CERTIFICATE, without its key", "is not a PEM certificate")
		default:
			certificates.Trusted = append(certificates.Trusted, text)
		}
	}
	return certificates
}

// holdsOnlyCertificates catches what the system's tools would skip with a warning. It
// looks no deeper than the envelope, as they accept certificates that Go does not.
func holdsOnlyCertificates(text string) bool {
	count := 0
	for block, rest := pem.Decode([]byte(text)); block != nil; block, rest = pem.Decode(rest) {
		if _, err := asn1.Unmarshal(block.Bytes, new(asn1.RawValue)); err != nil || !strings.HasSuffix(block.Type, "CERTIFICATE") {
			return false
		}
		count++
	}
	return count > 0 && count == strings.Count(text, "-----BEGIN")
}
