package cdk_test

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/author/agentfile"
	"github.com/liftoff/liftoff/internal/rehearse"
	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/testkit/cdk"
	"github.com/liftoff/liftoff/internal/testkit/cfnlint"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

const (
	template = "Web.template.json"
	secret   = "--secret=DB_PASSWORD=eight-ch"
)

// app is a CDK app outside the checkout, in which the packed construct is installed.
type app struct {
	dir string
	// assembly is its first synthesis.
	assembly string
}

// TestPackedConstruct has subtests so that they can share one installation.
func TestPackedConstruct(t *testing.T) {
	t.Parallel()
	guesttest.Slow(t)
	cdk.Require(t)
	a := install(t)
	for name, test := range map[string]func(*testing.T){
		"boots":          a.testBoots,
		"failing line":   a.testFailingLine,
		"missing agent":  a.testMissingAgent,
		"other stacks":   a.testOtherStacks,
		"linters":        a.testLinters,
		"grants":         a.testGrants,
		"same elsewhere": a.testSameElsewhere,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t)
		})
	}
}

func install(t *testing.T) app {
	t.Helper()
	binaries, a := t.TempDir(), app{dir: t.TempDir()}
	must(t, os.Symlink(guesttest.Binary(t), filepath.Join(binaries, agentfile.Name(runtime.GOARCH))))
	tarball := cdk.Script(t, "pack-cdk.sh", binaries, t.TempDir())

	must(t, os.CopyFS(a.dir, os.DirFS("testdata/app")))
	large := make([]byte, 100_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(large) // It cannot fail.
	must(t, os.WriteFile(filepath.Join(a.dir, "boot/large.bin"), large, 0o600))
	must(t, os.WriteFile(filepath.Join(a.dir, "package.json"), []byte(`{"private": true}`), 0o600))

	var manifest struct {
		Pinned map[string]string `json:"devDependencies"`
	}
	must(t, json.Unmarshal([]byte(read(t, "../../cdk/package.json")), &manifest))
	run(t, a.dir, 0, "npm", "install", "--prefer-offline", "--ignore-scripts", "--no-audit", "--no-fund",
		tarball, "aws-cdk-lib@"+manifest.Pinned["aws-cdk-lib"], "constructs@"+manifest.Pinned["constructs"])
	cache := t.TempDir()
	a.assembly = cdk.Run(t, a.dir, "app.js", "XDG_CACHE_HOME="+cache)
	if _, err := os.Stat(filepath.Join(cache, "liftoff", "agents")); err == nil {
		t.Error("the synthesis packed the agent, which the package should hold packed")
	}
	return a
}

// boot gives the result, and the folder of the files that the boot changed.
func boot(t *testing.T, assembly string, status int, flags ...string) (result rehearse.Result, files string) {
	t.Helper()
	guesttest.Image(t, container.Debian12)
	kept := t.TempDir()
	out := run(t, "/", status, guesttest.Binary(t), append([]string{"rehearse", assembly, "--json", "--keep", kept}, flags...)...)
	must(t, json.Unmarshal([]byte(out), &result))
	return result, filepath.Join(kept, "files")
}

// hasTroubleNote finds the note of a refused call, or of an agent that took the place of the app's.
// The one note to expect is about the names that only a deployment gives.
func hasTroubleNote(result rehearse.Result) bool {
	return slices.ContainsFunc(result.Notes, func(note string) bool { return !strings.HasPrefix(note, "stand-in words") })
}

func (a app) testBoots(t *testing.T) {
	result, files := boot(t, a.assembly, 0, secret, "--resource=Web/Fleet")
	if result.Verdict != "SUCCESS" || result.StackStatus != "CREATE_COMPLETE" || hasTroubleNote(result) {
		t.Errorf("got %s and %s, with the notes %q", result.Verdict, result.StackStatus, result.Notes)
	}
	for name, want := range map[string]string{
		"installed": `^installed\n$`, "connected": `^rehearsal-uploads\w+ 8\n$`, "added": `^before\nafter rehearsal-uploads\w+\n$`,
	} {
		if got := read(t, files, "srv", name); !regexp.MustCompile(want).MatchString(got) {
			t.Errorf("/srv/%s has %q, want %s", name, got, want)
		}
	}
	if read(t, files, "srv/large.bin") != read(t, a.dir, "boot/large.bin") {
		t.Error("the large file did not arrive whole")
	}
}

// The line is not the last, and the stack names an account and region that are not the stand-in's.
func (a app) testFailingLine(t *testing.T) {
	result, _ := boot(t, cdk.Run(t, a.dir, "app.js", "LINE=ls /no/such/folder", "REGION=eu-west-1"), 1, secret)
	if result.Verdict != "FAILURE" || result.StackStatus != "ROLLBACK_COMPLETE" || !strings.Contains(result.Cause, "addUserData") || hasTroubleNote(result) {
		t.Errorf("got %s and %s, with the cause %q and the notes %q", result.Verdict, result.StackStatus, result.Cause, result.Notes)
	}
}

// This shows that the agent of the other boots came from the assembly, and from nowhere else.
func (a app) testMissingAgent(t *testing.T) {
	assembly := t.TempDir()
	must(t, os.CopyFS(assembly, os.DirFS(a.assembly)))
	if removed := run(t, assembly, 0, "find", ".", "-name", "*.xz", "-print", "-delete"); removed == "" {
		t.Fatal("the assembly has no agent")
	}
	result, _ := boot(t, assembly, 1, secret)
	if !strings.Contains(result.Cause, "agent") || !strings.Contains(strings.Join(result.Notes, "\n"), "run cdk synth again") {
		t.Errorf("the cause is %q, with the notes %q", result.Cause, result.Notes)
	}
}

func (a app) testOtherStacks(t *testing.T) {
	result, files := boot(t, cdk.Run(t, a.dir, "stacks.js"), 0, secret, "--resource=Web/Inner/Server")
	if result.StackStatus != "CREATE_COMPLETE" || read(t, files, "srv/large.bin") != read(t, a.dir, "boot/large.bin") {
		t.Errorf("got %s, with the notes %q", result.StackStatus, result.Notes)
	}
	if notes := strings.Join(result.Notes, "\n"); strings.Contains(notes, "does not allow") {
		t.Error(notes)
	}
}

func (a app) testLinters(t *testing.T) {
	if out := run(t, "/", 0, guesttest.Binary(t), "lint", "--strict", "--format", "json", a.assembly); strings.Contains(out, `"rule"`) {
		t.Errorf("liftoff lint:\n%s", out)
	}
	if out, err := cfnlint.Find(t)(filepath.Join(a.assembly, template)); err != nil {
		t.Errorf("cfn-lint: %v\n%s", err, out)
	}
}

func (a app) testGrants(t *testing.T) {
	var stack struct {
		Resources map[string]struct {
			Properties struct {
				PolicyDocument struct {
					Statement []struct{ Action, Resource json.RawMessage }
				}
				Policies          json.RawMessage
				ManagedPolicyArns json.RawMessage
			}
		}
	}
	must(t, json.Unmarshal([]byte(read(t, a.assembly, template)), &stack))
	var actions []string
	for id, resource := range stack.Resources {
		if resource.Properties.Policies != nil || resource.Properties.ManagedPolicyArns != nil {
			t.Errorf("%s has policies of its own", id)
		}
		for _, statement := range resource.Properties.PolicyDocument.Statement {
			actions = append(actions, regexp.MustCompile(`[\w:*]+`).FindAllString(string(statement.Action), -1)...)
			// A stream is named after its instance, which is not known yet.
			if strings.ContainsAny(strings.ReplaceAll(string(statement.Resource), ":log-stream:i-*", ""), "*?") {
				t.Errorf("%s allows %s on %s", id, statement.Action, statement.Resource)
			}
		}
	}
	slices.Sort(actions)
	if want := []string{"logs:CreateLogStream", "logs:PutLogEvents", "s3:GetObject", "secretsmanager:GetSecretValue"}; !slices.Equal(slices.Compact(actions), want) {
		t.Errorf("the role may %q, want %q", actions, want)
	}
}

func (a app) testSameElsewhere(t *testing.T) {
	other := t.TempDir()
	must(t, os.CopyFS(filepath.Join(other, "boot"), os.DirFS(filepath.Join(a.dir, "boot"))))
	again := cdk.Run(t, other, filepath.Join(a.dir, "app.js"), "TZ=Asia/Tokyo")
	for _, name := range []string{template, "Web.assets.json"} {
		if first, second := read(t, a.assembly, name), read(t, again, name); first != second {
			t.Errorf("%s was:\n%s\nand then:\n%s", name, first, second)
		}
	}
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(data)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
