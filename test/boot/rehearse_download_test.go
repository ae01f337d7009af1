package boot

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

const downloadingSpec = `version: 1
agent: {url: "s3://tools/liftoff", sha256: "0000000000000000000000000000000000000000000000000000000000000000"}
assets: {sub: "s3://${Files}/boot"}
parts: [{content: "#!/bin/sh\ntouch /srv/part\n"}]
secrets: {TOKEN: {secretsmanager: {ref: Token}}}
steps: [{name: use, run: 'test -e /srv/part -a "$TOKEN" = hunter22', secrets: [TOKEN]}]
signal: {resource: Server}
`

const policedStack = `Resources:
  Files: {Type: "AWS::S3::Bucket"}
  Token: {Type: "AWS::SecretsManager::Secret"}
  Profile: {Type: "AWS::IAM::InstanceProfile", Properties: {Roles: [!Ref Role]}}
  Role:
    Type: AWS::IAM::Role
    Properties:
      Policies:
      - PolicyName: boot
        PolicyDocument:
          Statement:
          - {Effect: Allow, Action: "s3:GetObject", Resource: "arn:aws:s3:::tools/*"}
          - {Effect: Allow, Action: "s3:GetObject", Resource: !Sub "${Files.Arn}/boot/*"}
          - {Effect: Allow, Action: "secretsmanager:GetSecretValue", Resource: !Ref Token}
  Server:
    Type: AWS::EC2::Instance
    Properties: {ImageId: ami-0123456789abcdef0, IamInstanceProfile: !Ref Profile}
`

func TestRehearseWithoutAgent(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	write := func(name, text string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write("web.yaml", downloadingSpec)
	write("stack.yaml", policedStack)
	write("baked.yaml", "version: 1\nsignal: {stack: a, resource: B}\n")
	build := exec.CommandContext(t.Context(), guesttest.Binary(t), strings.Fields("build web.yaml --template stack.yaml --assets-dir objects -o wired.yaml")...)
	build.Dir, build.Env = dir, rehearsal(t, dir, "").Env
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	wired, _ := os.ReadFile(filepath.Join(dir, "wired.yaml"))
	write("no-agent.yaml", strings.Replace(string(wired), ":::tools/", ":::other/", 1))
	write("no-secret.yaml", strings.Replace(string(wired), "secretsmanager:GetSecretValue", "secretsmanager:DescribeSecret", 1))

	const given = " --assets-dir objects --secret TOKEN=hunter22"
	for name, c := range map[string]struct {
		args   string
		status int
		words  []string
	}{
		"allowed":       {"wired.yaml --image al2023-like" + given, 0, []string{"and no agent", "step use", "is not to be had here"}},
		"agent denied":  {"no-agent.yaml" + given, 1, []string{"[boothook-failed]", "ROLLBACK_COMPLETE", "does not allow s3:GetObject on arn:aws:s3:::tools/liftoff"}},
		"secret denied": {"no-secret.yaml" + given, 1, []string{"needs secretsmanager:GetSecretValue"}},
		"altered":       {"wired.yaml --s3 s3://tools/liftoff=web.yaml" + given, 1, []string{"wrong sha256"}},
		"none named":    {"baked.yaml --without-agent", 1, []string{"this image has no liftoff agent", "[boothook-failed]"}},
		"no assets":     {"wired.yaml", 2, []string{"--assets-dir"}},
		"standalone":    {"baked.yaml --without-agent --standalone", 2, []string{"nothing downloads the agent"}},
		"bad object":    {"stack.yaml --s3 tools=web.yaml", 2, []string{"--s3 takes"}},
	} {
		t.Run(name, func(t *testing.T) {
			if c.status == 1 {
				guesttest.Slow(t)
			}
			t.Parallel()
			wantRehearsal(t, rehearsal(t, dir, c.args), c.status, c.words...)
		})
	}
}
