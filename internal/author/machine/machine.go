// Package machine says what is known, before launch, of the instance that will run some user data.
package machine

import "strings"

// Distribution is a kind of image, by the name that messages use. It is empty if it is not known.
type Distribution string

// The distributions whose commands lint knows.
const (
	AmazonLinux2    Distribution = "Amazon Linux 2"
	AmazonLinux2023 Distribution = "Amazon Linux 2023"
	Debian          Distribution = "Debian"
	Ubuntu          Distribution = "Ubuntu"
)

// Tokens is the launch setting HttpTokens: whether the metadata service insists on a
// session token. It is empty if it is not known.
type Tokens string

// The values of Tokens. The first two are spelt as in EC2's API.
const (
	TokensOptional Tokens = "optional"
	TokensRequired Tokens = "required"
	// TokensUnset says that the launch is known to leave the choice to the image.
	TokensUnset Tokens = "unset"
)

// Facts is what is known. The zero value knows nothing.
type Facts struct {
	Distribution Distribution
	// ByDefault says that the distribution is only that of a parameter's default.
	ByDefault bool
	Tokens    Tokens
}

// OfParameter is the distribution of the image that a public SSM parameter names.
func OfParameter(name string) Distribution {
	name, public := strings.CutPrefix(name, "/aws/service/")
	switch {
	case !public:
		return ""
	case strings.HasPrefix(name, "canonical/ubuntu/"):
		return Ubuntu
	case strings.HasPrefix(name, "debian/"):
		return Debian
	case strings.Contains(name, "/al2023-"), strings.Contains(name, "amazon-linux-2023"):
		return AmazonLinux2023
	case strings.Contains(name, "/amzn2-"), strings.Contains(name, "/amazon-linux-2/"), strings.Contains(name, "/amazon-linux-2-"):
		return AmazonLinux2
	}
	return ""
}

// OfFamily is the distribution of an amiFamily of Karpenter or eksctl, of an alias such as
// al2023@latest, or of a node group's AmiType.
func OfFamily(family string) Distribution {
	name := strings.ToLower(family)
	if end := strings.IndexAny(name, "@_"); end >= 0 {
		name = name[:end]
	}
	switch {
	case name == "al2023", name == "amazonlinux2023":
		return AmazonLinux2023
	case name == "al2", name == "amazonlinux2":
		return AmazonLinux2
	case strings.HasPrefix(name, "ubuntu"):
		return Ubuntu
	}
	return ""
}

// OfHTTPTokens reads a value of HttpTokens.
func OfHTTPTokens(value string) Tokens {
	if tokens := Tokens(value); tokens == TokensOptional || tokens == TokensRequired {
		return tokens
	}
	return ""
}

// Common is what holds for each of several machines.
func Common(each ...Facts) (common Facts) {
	for i, facts := range each {
		if i == 0 {
			common = facts
		}
		if facts.Distribution != common.Distribution {
			common.Distribution = ""
		}
		if facts.Tokens != common.Tokens {
			common.Tokens = ""
		}
		common.ByDefault = common.Distribution != "" && (common.ByDefault || facts.ByDefault)
	}
	return common
}
