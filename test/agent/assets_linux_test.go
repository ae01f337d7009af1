package agent

import (
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

const (
	assetsSpec = "version: 1\nassets: s3://artifacts/boot/\n" + signalsWeb + `
env: {TIER: web}
files: [{source: motd, path: /etc/motd}, {source: site, path: /srv/site}]
steps: [{name: look, run: 'echo $TIER $(cat etc/motd srv/site/a/b) >seen'}]
`
	motd = "welcome\n"
)

// uploading builds the spec as a user who may write to the bucket. It returns the user data, and what build has said.
func (r *trial) uploading() ([]byte, string) {
	r.t.Helper()
	r.write("desk/spec.yaml", assetsSpec)
	r.write("desk/motd", motd)
	r.write("desk/site/a/b", "page\n")
	server := httptest.NewServer(r.Cloud)
	defer server.Close()
	user := r.CreateUser("desk", fakeaws.Permission{Action: "s3:*"})
	var said strings.Builder
	cmd := exec.CommandContext(guesttest.Context(r.t), guesttest.Binary(r.t), "build", filepath.Join(r.root, "desk/spec.yaml"))
	cmd.Env = append(fakeaws.Env(server.URL), "AWS_ACCESS_KEY_ID="+user.AccessKeyID, "AWS_SECRET_ACCESS_KEY="+user.SecretAccessKey, "AWS_REGION=us-east-1")
	cmd.Stderr = &said
	userData, err := cmd.Output()
	if err != nil {
		r.t.Fatalf("%v\n%s", err, &said)
	}
	r.instance.SetUserData(userData)
	return userData, said.String()
}

func TestAssetsAreUploadedOnceAndUsed(t *testing.T) {
	r := newTrial(t, withRole("s3:GetObject"))
	r.CreateBucket("artifacts")
	if _, said := r.uploading(); strings.Count(said, "uploaded s3://artifacts/boot/") != 3 {
		t.Errorf("the first build said\n%s", said)
	}
	if _, said := r.uploading(); strings.Contains(said, "uploaded") {
		t.Errorf("the second build said\n%s", said)
	}
	r.want(report.Success)
	r.wantFile("seen", "web welcome page\n")
}

func TestAnUnusableAssetIsNamed(t *testing.T) {
	motdKey := "boot/" + plan.Digest([]byte(motd))
	for name, c := range map[string]struct {
		actions []string
		// serve gives what the instance finds in the place of an object, or nil.
		serve func(key string, data []byte) []byte
		words []string
	}{
		"denied": {[]string{"ssm:GetParameter"}, func(_ string, data []byte) []byte { return data }, []string{"s3://artifacts/boot/", "the plan", "s3:GetObject"}},
		"altered plan": {[]string{"s3:GetObject"}, func(_ string, data []byte) []byte { return append(data, ' ') },
			[]string{"s3://artifacts/boot/", "the plan", "altered"}},
		"missing file": {[]string{"s3:*"}, func(key string, data []byte) []byte { return map[bool][]byte{false: data}[key == motdKey] },
			[]string{motdKey, "/etc/motd", "NoSuchKey"}},
		"altered file": {[]string{"s3:GetObject"}, func(key string, data []byte) []byte {
			return map[bool][]byte{false: data, true: []byte("other")}[key == motdKey]
		}, []string{motdKey, "/etc/motd", "sha256"}},
	} {
		t.Run(name, func(t *testing.T) {
			desk := newTrial(t, fakeaws.InstanceConfig{})
			uploaded := desk.CreateBucket("artifacts")
			userData, _ := desk.uploading()
			r := newTrial(t, withRole(c.actions...))
			bucket := r.CreateBucket("artifacts")
			for key, data := range uploaded.Objects() {
				if data = c.serve(key, data); data != nil {
					bucket.Put(key, data)
				}
			}
			r.instance.SetUserData(userData)
			r.want(report.Failure, c.words...)
			if _, err := os.Stat(filepath.Join(r.root, "seen")); err == nil {
				t.Error("the step has run")
			}
		})
	}
}
