package plan

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
)

// File is a file or an archive that the agent puts on the instance. It has one of
// Content, Secret, URL and Asset, unless it is empty.
type File struct {
	Path string `json:"path"`
	// Mode is nil for 0644, or for 0600 if the file holds a secret. For an archive it
	// is that of each file in it, and nil keeps their own.
	Mode  *uint32 `json:"mode,omitempty"`
	Owner string  `json:"owner,omitempty"`

	Content []byte `json:"content,omitempty"`
	Secret  string `json:"secret,omitempty"`
	Download
	// Asset takes the place of Download: it is the digest of an object below the plan's Assets.
	Asset string `json:"asset,omitempty"`

	// Extract unpacks an archive into the folder Path.
	Extract bool `json:"extract,omitempty"`
	// Render replaces ${NAME} for the names in the plan's env and in Secrets.
	Render  bool     `json:"render,omitempty"`
	Secrets []string `json:"secrets,omitempty"`
}

// SecretNames lists the secrets that go into the file.
func (f File) SecretNames() []string {
	if f.Secret != "" {
		return []string{f.Secret}
	}
	return f.Secrets
}

// Permissions is the mode of a file that is no archive.
func (f File) Permissions() uint32 {
	switch {
	case f.Mode != nil:
		return *f.Mode
	case len(f.SecretNames()) > 0:
		return 0o600
	}
	return 0o644
}

// Covers reports whether the file is an archive that could hold an entry for name.
func (f File) Covers(name string) bool { return f.Extract && IsBelow(name, f.Path) }

// IsBelow reports whether a clean path is inside a folder, at any depth.
func IsBelow(name, folder string) bool {
	return name != folder && strings.HasPrefix(name, strings.TrimSuffix(folder, "/")+"/")
}

var placeholder = lazyregexp.New(`\$\{(` + variableName + `)\}`)

// Placeholders lists each NAME that text has as ${NAME}.
func Placeholders(text []byte) (names []string) {
	for _, match := range placeholder().FindAllSubmatch(text, -1) {
		names = append(names, string(match[1]))
	}
	return names
}

// Render replaces each ${NAME} that has a value. It never looks into a value.
func Render(text []byte, values map[string]string) []byte {
	return placeholder().ReplaceAllFunc(text, func(match []byte) []byte {
		if value, given := values[string(match[2:len(match)-1])]; given {
			return []byte(value)
		}
		return match
	})
}

// FileBatches gives the files in the order of their writing. The late ones wait for
// packages, which may make their owners. In each batch the archives come first, so
// that a file replaces an archive's entry of its name.
func (p Plan) FileBatches() (early, late []File) {
	for _, archives := range []bool{true, false} {
		for _, file := range p.Files {
			switch {
			case file.Extract != archives:
			case file.Owner != "" || slices.ContainsFunc(late, func(f File) bool { return f.Covers(file.Path) }):
				late = append(late, file)
			default:
				early = append(early, file)
			}
		}
	}
	return early, late
}

// ValidateFile returns the mistakes of a file that is to join the plan. key is what a spec calls it.
func (p Plan) ValidateFile(key string, f File) []Problem {
	var found problems
	if !path.IsAbs(f.Path) || strings.ContainsRune(f.Path, 0) {
		found.add(key+".path", "say where it goes on the instance, starting with /", "%s needs an absolute path", key)
	}
	if count(len(f.Content) > 0, f.Secret != "", f.URL.IsSet(), f.Asset != "") > 1 {
		found.add(key, "give exactly one of source, content, secret and url", "%s must have one source", key)
	}
	if f.URL.IsSet() && !f.SHA256.IsSet() {
		found.add(key, "add sha256, as sha256sum prints it", "a file to download needs a digest")
	} else {
		f.validate(key, &found)
	}
	switch {
	case f.Asset != "" && !IsDigest(f.Asset):
		found.add(key, "build it again from its spec", "%q is not the digest of an asset", f.Asset)
	case f.Extract && !f.URL.IsSet() && f.Asset == "":
		found.add(key+".extract", "give the archive's url, or unpack it beside the spec and give that folder as source", "only a url can be extracted")
	case f.Render && f.Extract:
		found.add(key+".render", "list the file to render as an entry of its own, which replaces the archive's", "an archive cannot be rendered")
	case f.Render && f.Secret != "":
		found.add(key+".render", "remove render", "a secret is written as it is, and cannot be rendered")
	case !f.Render && len(f.Secrets) > 0:
		found.add(key+".secrets", "add render: true, or write secret: NAME for a file that is just the secret", "secrets go only into a file that is rendered")
	}
	for i, name := range f.SecretNames() {
		at := key + ".secret"
		if f.Secret == "" {
			at = fmt.Sprintf("%s.secrets[%d]", key, i)
		}
		if _, defined := p.Secrets[name]; !defined {
			found.add(at, "define it under the spec's secrets", "no secret is named %q", name)
		}
	}
	return found
}
