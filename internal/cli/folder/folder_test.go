package folder_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/cli/folder"
)

func project(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func walk(t *testing.T, root string) (names []string) {
	t.Helper()
	folder.Walk(root, folder.Visitor{
		Enter: func(string) bool { return true },
		File:  func(name string) { names = append(names, filepath.ToSlash(name)) },
		Fail:  func(dir string, err error) { t.Errorf("%s: %v", dir, err) },
	})
	slices.Sort(names)
	return names
}

func TestWalkListsWhatGitDoes(t *testing.T) {
	files := map[string]string{
		".gitignore":     "*.log\n/top\nbuild/\n!build/kept\ndocs/**/draft\n\\#hash\nonly/*\n!only/this\n",
		"a/.gitignore":   "\ufeff!keep.log\r\n/local\r\n[x-z].txt\r\n",
		"a/b/.gitignore": "!build/\n",
	}
	for name := range strings.FieldsSeq(`top a/top x.log a/keep.log a/other.log c/keep.log build/kept a/build/f a/b/build/f c/build
		docs/draft docs/1/2/draft docs/final #hash only/this only/that a/local a/b/local c/local a/y.txt a/w.txt c/y.txt`) {
		files[name] = ""
	}
	project(t, files)
	git := func(args ...string) string {
		cmd := exec.CommandContext(t.Context(), "git", args...)
		cmd.Env = []string{"HOME=" + t.TempDir(), "GIT_CONFIG_NOSYSTEM=1"}
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("git %s: %v", args, err)
		}
		return string(out)
	}
	git("init", "-q")
	for _, root := range []string{".", "a", "a/b", "docs"} {
		want := strings.Fields(git("ls-files", "--others", "--exclude-standard", root))
		if got := walk(t, root); !slices.Equal(got, want) {
			t.Errorf("in %s:\n got %q\nwant %q", root, got, want)
		}
	}
	if got := walk(t, "build"); !slices.Equal(got, []string{"build/kept"}) {
		t.Errorf("an ignored folder that is named gives %q", got)
	}
}

func TestWalkFollowsOnlyALinkThatIsNamed(t *testing.T) {
	project(t, map[string]string{"a/file": "", "node_modules/b/file": ""})
	for link, target := range map[string]string{"a/loop": "..", "a/again": "file", "a/broken": "none", "named": "a"} {
		if err := os.Symlink(target, link); err != nil {
			t.Skip("cannot make links:", err)
		}
	}
	for root, want := range map[string]string{".": "a/file", "named": "named/file"} {
		if got := walk(t, root); !slices.Equal(got, []string{want}) {
			t.Errorf("%s has %q", root, got)
		}
	}
}
