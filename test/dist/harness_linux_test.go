package dist

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

const (
	module = "github.com/liftoff/liftoff"
	// native is the name in dist/ of the binary that runs here.
	native = "liftoff-linux-" + runtime.GOARCH

	// A fixed time gives the same sources the same version, and so Go's build cache.
	commitTime  = "2026-01-02T03:04:05Z"
	versionStem = "v0.0.0-20260102030405-"
)

// release is a repository whose one commit is this working tree, and its dist/.
type release struct {
	repo, commit string
	// edited is a clone with an uncommitted change, whose packages count as newer.
	edited string
}

func (r release) version() string            { return versionStem + r.commit[:12] }
func (r release) file(name string) string    { return filepath.Join(r.repo, "dist", name) }
func (r release) newer(suffix string) string { return filepath.Join(r.edited, "dist", native+suffix) }

func makeRelease(t *testing.T) release {
	t.Helper()
	r := release{repo: t.TempDir(), edited: t.TempDir()}
	sh(t, "../..", `git ls-files -z --cached --others --exclude-standard |
		tar --create --null --files-from=- --ignore-failed-read | tar --extract --no-same-owner --directory="$1"`, r.repo)
	r.commit = sh(t, r.repo, `
		export GIT_CONFIG_GLOBAL=/dev/null GIT_AUTHOR_DATE="$1" GIT_COMMITTER_DATE="$1"
		git init --quiet && git add --all
		git -c user.name=test -c user.email=test@liftoff.invalid commit --quiet --message=Snapshot
		git rev-parse HEAD`, commitTime)
	sh(t, r.repo, "make dist PLATFORMS='linux/amd64 linux/arm64' PROVIDER_PLATFORMS=")
	sh(t, r.edited, `git clone --quiet "$1" .; echo >>README.md; make dist PLATFORMS="$2" PROVIDER_PLATFORMS= CDK_PACKAGE=no`, r.repo, "linux/"+runtime.GOARCH)
	return r
}

// sh runs a script in a folder, where no AWS answers, and returns its output,
// trimmed. The test ends if the script fails.
func sh(t *testing.T, dir, script string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", append([]string{"-ec", script, "sh"}, args...)...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), fakeaws.Env("http://127.0.0.1:1")...)
	return output(t, cmd)
}

func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

func need(t *testing.T, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			guesttest.Skip(t, program+" is not installed")
		}
	}
}

func read(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(name)
	must(t, err)
	return data
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func want(t *testing.T, what, got, wanted string) {
	t.Helper()
	if got != wanted {
		t.Errorf("%s:\n%s\nwant:\n%s", what, got, wanted)
	}
}

func wantVersion(t *testing.T, binary, version string) {
	t.Helper()
	want(t, "liftoff version", sh(t, "/", `"$1" version | head -n 1`, binary), "liftoff "+version)
}
