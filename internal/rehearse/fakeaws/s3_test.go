package fakeaws_test

import (
	"os/exec"
	"slices"
	"testing"

	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

func TestS3TakesCurlsSignature(t *testing.T) {
	if _, err := exec.LookPath("curl"); err != nil {
		guesttest.Skip(t, "curl is not installed")
	}
	cloud := fakeaws.New(fakeaws.Config{})
	bucket := cloud.CreateBucket("files")
	bucket.Put("open/agent", []byte("content"))
	bucket.Put("closed/agent", []byte("content"))
	keys := cloud.CreateUser("u", fakeaws.Permission{Action: "s3:GetObject", Resource: "arn:aws:s3:::files/open/*"})
	base := serve(t, cloud)
	signed := func(region, secret string) []string {
		return []string{"--aws-sigv4", "aws:amz:" + region + ":s3", "--user", keys.AccessKeyID + ":" + secret, "-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD"}
	}
	for _, c := range []struct {
		key, want string
		flags     []string
	}{
		{"open/agent", "content", signed(cloud.Region(), keys.SecretAccessKey)},
		{"open/agent", "AccessDenied", nil},
		{"open/agent", "SignatureDoesNotMatch", signed(cloud.Region(), "wrong")},
		{"open/agent", "AuthorizationHeaderMalformed", signed("us-east-1", keys.SecretAccessKey)},
		{"closed/agent", "s3:GetObject", signed(cloud.Region(), keys.SecretAccessKey)},
		{"open/missing", "s3:ListBucket", signed(cloud.Region(), keys.SecretAccessKey)},
	} {
		out, err := exec.CommandContext(t.Context(), "curl", slices.Concat([]string{"-q", "-sS", "--noproxy", "*", base + "/files/" + c.key}, c.flags)...).Output()
		must(t, err)
		contains(t, string(out), c.want)
	}
}
