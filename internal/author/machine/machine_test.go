package machine

import "testing"

func TestDistributionsAreKnownByName(t *testing.T) {
	for name, want := range map[string]Distribution{
		"/aws/service/ami-amazon-linux-latest/al2023-ami-minimal-kernel-default-arm64":       AmazonLinux2023,
		"/aws/service/ecs/optimized-ami/amazon-linux-2023/recommended/image_id":              AmazonLinux2023,
		"/aws/service/ami-amazon-linux-latest/amzn2-ami-hvm-x86_64-gp2":                      AmazonLinux2,
		"/aws/service/eks/optimized-ami/1.31/amazon-linux-2-gpu/recommended/image_id":        AmazonLinux2,
		"/aws/service/canonical/ubuntu/server/22.04/stable/current/amd64/hvm/ebs-gp2/ami-id": Ubuntu,
		"/aws/service/debian/release/12/latest/amd64":                                        Debian,
		"/aws/service/ami-amazon-linux-latest/amzn-ami-hvm-x86_64-gp2":                       "",
		"/shop/images/al2023-base": "",
	} {
		if got := OfParameter(name); got != want {
			t.Errorf("%s: want %q, got %q", name, want, got)
		}
	}
	for family, want := range map[string]Distribution{
		"al2023@latest": AmazonLinux2023, "AL2023_ARM_64_STANDARD": AmazonLinux2023, "AmazonLinux2023": AmazonLinux2023,
		"AL2_x86_64": AmazonLinux2, "Ubuntu2204": Ubuntu, "Bottlerocket": "", "Custom": "", "": "",
	} {
		if got := OfFamily(family); got != want {
			t.Errorf("%s: want %q, got %q", family, want, got)
		}
	}
}

func TestCommonKeepsOnlyWhatAllShare(t *testing.T) {
	strict := Facts{Distribution: Ubuntu, Tokens: TokensRequired}
	for other, want := range map[Facts]Facts{
		strict:                                  strict,
		{Distribution: Ubuntu, ByDefault: true}: {Distribution: Ubuntu, ByDefault: true},
		{Distribution: Debian, ByDefault: true, Tokens: TokensRequired}: {Tokens: TokensRequired},
	} {
		if got := Common(strict, other, strict); got != want {
			t.Errorf("with %+v: want %+v, got %+v", other, want, got)
		}
	}
}
