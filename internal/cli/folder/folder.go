// Package folder lists the files of a project as git would see them.
package folder

import (
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/git-pkgs/gitignore"

	"github.com/liftoff/liftoff/internal/base/textfile"
)

// maxIgnoreFile is the size past which a .gitignore is passed over.
const maxIgnoreFile = 1 << 20

// notOurs are the folders that hold other people's files, whether or not they are ignored.
var notOurs = []string{".git", "node_modules", ".terraform", ".terragrunt-cache"}

// Visitor is told of what [Walk] finds, in the order of the names.
type Visitor struct {
	// Enter says whether to look inside a folder.
	Enter func(dir string) bool
	File  func(name string)
	// Fail gets a folder that cannot be listed.
	Fail func(dir string, err error)
}

// Walk visits the regular files below root that no .gitignore excludes. Those of the folders
// above count too, up to the top of the repository. Links below root are not followed.
func Walk(root string, v Visitor) {
	within, rules := inherited(root)
	v.walk(root, within, rules)
}

// walk takes a folder by its name and by its path from the top of the repository.
func (v Visitor) walk(dir, within string, rules rules) {
	if !v.Enter(dir) {
		return
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		v.Fail(dir, err)
	}
	rules = rules.with(dir, within)
	for _, entry := range entries {
		name, inner := filepath.Join(dir, entry.Name()), path.Join(within, entry.Name())
		switch {
		case rules.exclude(inner, entry.IsDir()):
		case entry.IsDir() && !slices.Contains(notOurs, entry.Name()):
			v.walk(name, inner, rules)
		case entry.Type().IsRegular():
			v.File(name)
		}
	}
}

// rules are the .gitignore files of one folder and those above it. Its neighbours' are left
// out, so that a match costs no more in a larger project.
type rules struct {
	files   []ignoreFile
	matcher *gitignore.Matcher
}

type ignoreFile struct {
	within   string
	patterns []byte
}

func (r rules) exclude(within string, isDir bool) bool {
	return r.matcher != nil && r.matcher.MatchPath(within, isDir)
}

func (r rules) with(dir, within string) rules {
	name := filepath.Join(dir, ".gitignore")
	if info, err := os.Lstat(name); err != nil || !info.Mode().IsRegular() || info.Size() > maxIgnoreFile {
		return r
	}
	patterns, _ := os.ReadFile(name) // Without it, more is checked and nothing is missed.
	// With no root, the library reads nothing of its own accord, such as the user's global excludes.
	r = rules{append(slices.Clip(r.files), ignoreFile{within, textfile.Clean(patterns)}), gitignore.New("")}
	for _, file := range r.files {
		r.matcher.AddPatterns(file.patterns, file.within)
	}
	return r
}

// inherited gives no rules outside a repository, or if they exclude root, which was asked for by name.
func inherited(root string) (within string, r rules) {
	dir, err := filepath.Abs(root)
	if err != nil {
		return "", rules{}
	}
	var below []string
	for !isTop(dir) {
		if filepath.Dir(dir) == dir {
			return "", rules{}
		}
		below, dir = append(below, filepath.Base(dir)), filepath.Dir(dir)
	}
	for _, name := range slices.Backward(below) {
		r = r.with(dir, within)
		if dir, within = filepath.Join(dir, name), path.Join(within, name); r.exclude(within, true) {
			return "", rules{}
		}
	}
	return within, r
}

func isTop(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, ".git"))
	return err == nil
}
