package initspec

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/format/initmeta"
	"github.com/liftoff/liftoff/internal/format/mustache"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// reach is what a step may change. A spec's files are written before any step, so one goes
// straight to its path only if nothing that ran before it in the metadata reaches there.
// Otherwise it waits in the staging folder until a step installs it.
type reach int

const (
	nothing reach = iota
	// systemFolders is all but the localFolders.
	systemFolders
	anything
)

const staging = "/var/lib/staged-files/"

// localFolders are those that the system's packages leave to the administrator.
var localFolders = []string{"/usr/local/", "/srv/", "/var/www/html/"}

func isLocal(name string) bool {
	return slices.ContainsFunc(localFolders, func(folder string) bool { return strings.HasPrefix(name, folder) })
}

func (t *translation) files(config *initmeta.Config) {
	var lines []string
	for _, file := range config.Files {
		file.Name = path.Clean(file.Name)
		switch {
		case file.Link != "":
			lines, t.past = append(lines, linkLines(file)...), anything
		case file.Source != "":
			if file.Context != nil {
				t.refuse(file.At, "%s is a download that is then rendered", file.Path)
			}
			lines = append(lines, t.download(file.Entry, file.Source, installLine(`"$download"`, file))...)
		default:
			lines = append(lines, t.content(file)...)
		}
		t.written[file.Name] = true
	}
	t.addStep(config, "files", nothing, lines)
}

// content adds an entry of files, and gives the line that installs it if it is staged.
func (t *translation) content(file initmeta.File) (lines []string) {
	base := plainName(path.Base(file.Name))
	name := t.unique("files/"+strings.TrimSuffix(base, path.Ext(base)), path.Ext(base))
	entry := File{Source: name, Content: t.text(file), Path: file.Name}
	if entry.Render = ref.In(string(entry.Content)); entry.Render {
		var filled string
		filled, entry.Secrets = t.fill(string(entry.Content))
		entry.Content, t.rendered = []byte(filled), append(t.rendered, file)
	}
	if t.mayComeFirst(file) {
		// With an owner it is written as late as can be: after disks, users and cloud-config's packages.
		entry.Owner, entry.Mode = ownerOf(file), "0644"
		if file.HasMode {
			entry.Mode = fmt.Sprintf("%04o", file.Mode)
		} else if !isLocal(file.Name) {
			t.note(file.At, "%s has no mode and gets 0644, even if it replaces a file with another", file.Path)
		}
	} else {
		entry.Path, entry.Mode = staging+path.Base(name), "0600"
		lines = []string{installLine(words(entry.Path), file)}
		t.note(file.At, "%s has to follow other work, so a step installs it from %s; liftoff verify sees only that copy", file.Path, entry.Path)
	}
	t.Files = append(t.Files, entry)
	return lines
}

func (t *translation) mayComeFirst(file initmeta.File) bool {
	isRoots := strings.TrimSuffix(ownerOf(file), ":root") == "root"
	return !t.written[file.Name] && (t.past == nothing || t.past == systemFolders && isLocal(file.Name) && isRoots)
}

func ownerOf(file initmeta.File) string {
	return cmp.Or(file.Owner, "root") + ":" + cmp.Or(file.Group, "root")
}

// text is what cfn-init would write.
func (t *translation) text(file initmeta.File) []byte {
	content, encoding := file.Node.Get("content"), file.Node.Get("encoding")
	switch {
	case content.Kind != yamlx.Scalar && ref.In(string(file.Content)):
		t.note(file.At, "%s is JSON, and its stack values go in unescaped, so they may hold no quote or backslash", file.Path)
	case encoding != nil && encoding.Text == "base64" && ref.In(content.Text):
		t.refuse(file.At, "%s is base64 that is known only when the stack is deployed", file.Path)
	case file.Context != nil:
		text, err := mustache.Render(string(file.Content), file.Context)
		if err != nil {
			t.refuse(file.At, "%s cannot be rendered: %v", file.Path, err)
		}
		return text
	}
	return file.Content
}

// findCaptures refuses a file whose own ${NAME} rendering would replace.
func (t *translation) findCaptures() {
	for _, file := range t.rendered {
		for _, match := range renderedReference().FindAllSubmatch(file.Content, -1) {
			if t.variables[string(match[1])] {
				t.refuse(file.At, "%s has a %s of its own, which would be taken for a stack value", file.Path, match[0])
			}
		}
	}
}

// installLine copies from a word of shell. With no mode given, a file that exists keeps its own.
func installLine(from string, file initmeta.File) string {
	mode := fmt.Sprintf("%04o", file.Mode)
	if !file.HasMode {
		mode = `"$(stat -L -c %a ` + words(file.Name) + ` 2>/dev/null || echo 0644)"`
	}
	line := "install -D -T -m " + mode
	if file.Owner != "" {
		line += " -o " + words(file.Owner)
	}
	if file.Group != "" {
		line += " -g " + words(file.Group)
	}
	return line + " " + from + " " + words(file.Name)
}

// linkLines give the mode to the link's target, as cfn-init does.
func linkLines(file initmeta.File) []string {
	lines := []string{
		words("mkdir", "-p", path.Dir(file.Name)),
		words("ln", "-sfT", "--", file.Link, file.Name),
		words("chmod", fmt.Sprintf("%04o", file.Mode), file.Name),
	}
	if file.Owner+file.Group != "" {
		lines = append(lines, words("chown", "-h", "--", ownerOf(file), file.Name))
	}
	return lines
}

// download puts lines that use the file "$download" between those that fetch and remove it.
// An entry of files would need a digest, which the metadata does not have.
func (t *translation) download(e initmeta.Entry, url string, use ...string) []string {
	if t.in.Metadata[0].Get(initmeta.AuthenticationKey) != nil {
		t.refuse(e.At, "%s is a download that may need %s", e.Path, initmeta.AuthenticationKey)
	}
	fetch := []string{"download=$(mktemp)", `curl -fsSL --globoff --retry 4 -o "$download" --url ` + words(url)}
	return slices.Concat(fetch, use, []string{`rm "$download"`})
}

var (
	webURL        = lazyregexp.New(`(?i)^https?://`)
	tarName       = lazyregexp.New(`\.(?:tar|tar\.gz|tgz)(?:\?.*)?$`)
	gitHubTarball = lazyregexp.New(`^https?://github\.com/.+/tarball/`)
)

// sources takes only what the tools of every image can unpack.
func (t *translation) sources(config *initmeta.Config) {
	var lines []string
	for _, source := range config.Sources {
		folder := path.Join("/", source.Name)
		lines = append(lines, words("mkdir", "-p", folder))
		unpack := words("tar", "-C", folder)
		switch {
		case gitHubTarball().MatchString(source.URL):
			lines = append(lines, t.download(source.Entry, source.URL, unpack+` --strip-components=1 -xf "$download"`)...)
		case tarName().MatchString(source.URL) && webURL().MatchString(source.URL):
			lines = append(lines, t.download(source.Entry, source.URL, unpack+` -xf "$download"`)...)
		case tarName().MatchString(source.URL) && path.IsAbs(source.URL):
			lines = append(lines, unpack+" -xf "+words(source.URL))
		default:
			t.refuse(source.At, "%s is not plainly a tar or tar.gz archive", source.Path)
		}
	}
	t.addStep(config, "sources", anything, lines)
}
