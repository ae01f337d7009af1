package filekind

import (
	"bytes"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/liftoff/liftoff/internal/author/spec"
	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// Head is how much of a file [MayHold] needs.
const Head = 4096

var (
	// marked matches any start that says that a text is user data.
	marked = lazyregexp.New(`(?i)\A\s*(?:#!|# ?cloud-|#include|## *template:|Content-Type:|MIME-Version:)`)
	// onlyUserData matches the starts that no other kind of file has, and the usual slips in them.
	onlyUserData = lazyregexp.New(`(?i)\A\s*(?:(?:---|#.*)\s*\n)*?(?:#[ !]?cloud-(?:config(?:-archive|-jsonp)?|boothook)[ \t]*[\r\n]|## *template: *jinja)|` +
		`\A\s*(?:#include(?:-once)?\s+https?://|<powershell>)`)
	archiveStart = lazyregexp.New(`(?i)\A\s*(?:Content-Type: *multipart/|MIME-Version:)`)
	userDataPart = lazyregexp.New(`(?i)Content-Type: *(?:text/(?:x-shellscript|cloud-|x-include|jinja2)|application/node\.eks\.aws)`)
	nodeConfig   = lazyregexp.New(`(?m)^apiVersion: *["']?node\.eks\.aws/`)
	nodeSettings = lazyregexp.New(`(?m)^\[?settings\.(?:kubernetes|ecs|kernel|host-containers|bootstrap-containers)\b`)

	plainName      = lazyregexp.New(`(?:^|/)user[-_]?data(?:\.(?:sh|txt|ya?ml|mime|ps1|toml|b64|gz))?(?:\.(?:tf)?tpl)?$`)
	suggestiveName = lazyregexp.New(`(?:user[-_]?data|cloud[-_]?init)[^/]*$|(?:^|/)(?:user[-_]?data|cloud[-_]?init)/[^/]*$`)
	specName       = lazyregexp.New(`(?:^|[/.])liftoff\.ya?ml$`)
	specVersion    = lazyregexp.New(`(?m)^(?:version: *["']?1["']? *(?:#.*)?$|extends:.*\.ya?ml)`)
	topKey         = lazyregexp.New(`(?m)^([\w-]+):`)

	documentEndings = []string{".yaml", ".yml", ".json", ".template", ".toml"}
	// foreignEndings are of prose, and of templates that some other tool must render first.
	foreignEndings = []string{".md", ".rst", ".adoc", ".j2", ".jinja", ".jinja2", ".erb", ".tmpl", ".gotmpl", ".mustache", ".hbs"}
)

// MayHold is false if a file's name and first bytes show that [Holds] would be.
func MayHold(name string, head []byte) bool {
	return hasEnding(strings.ToLower(name), documentEndings...) || archiveStart().Match(textfile.Decode(head)) || Holds(name, head)
}

// Holds reports whether a file that was met in a folder holds user data. [Of] takes it that a
// file is meant for liftoff. This needs a sign of that, since most scripts and YAML are not.
func Holds(name string, data []byte) bool {
	name, text := strings.ToLower(filepath.ToSlash(name)), textfile.Clean(data)
	switch {
	case hasEnding(name, foreignEndings...):
		return bytes.HasPrefix(text, []byte("## template:"))
	case specName().MatchString(name), plainName().MatchString(name), onlyUserData().Match(text[:min(len(text), Head)]):
		return true
	case archiveStart().Match(text):
		return userDataPart().Match(text)
	case startsWith("#!")(text):
		return suggestiveName().MatchString(name) && isScriptName(name) || hasEnding(name, ".tpl", ".tftpl")
	case startsWith("<script>", "<persist>")(text): // So may a web page.
		return suggestiveName().MatchString(name) && isScriptName(name)
	case hasEnding(name, documentEndings...):
		return documentHolds(name, text)
	}
	return false
}

func isScriptName(name string) bool {
	return path.Ext(name) == "" || hasEnding(name, ".sh", ".bash", ".txt", ".ps1", ".cmd", ".bat", ".tpl", ".tftpl")
}

func documentHolds(name string, text []byte) bool {
	has := func(word string) bool { return bytes.Contains(text, []byte(word)) }
	switch {
	case strings.HasSuffix(name, ".toml"):
		return nodeSettings().Match(text)
	case has("AWS::") && (has("UserData") || has("AWS::CloudFormation::Init")) && Of(text) == Template:
		return true
	case (has(`"user_data`) || has("cloudinit_config")) && isTerraformJSON(text):
		return true
	case isManifests(text), has("node.eks.aws/") && nodeConfig().Match(text):
		return !isHelm(text)
	case has("executeScript") && Of(text) == Windows:
		return true
	}
	return isSurelySpec(text)
}

var specKeys = sync.OnceValue(func() (keys []string) {
	for _, field := range yamlx.Fields(reflect.TypeFor[spec.Spec]()) {
		keys = append(keys, field.Key)
	}
	return keys
})

// isSurelySpec wants most keys to be a spec's, since other tools also have a version, parts and steps.
func isSurelySpec(text []byte) bool {
	const mostKeys = 100
	if !bytes.Contains(text, []byte("version:")) && !bytes.Contains(text, []byte("extends:")) || !specVersion().Match(text) {
		return false
	}
	var ours, others int
	for _, match := range topKey().FindAllSubmatch(text, mostKeys) {
		if key := string(match[1]); slices.Contains(specKeys(), key) {
			ours++
		} else if wording.Closest(key, specKeys()) == "" {
			others++
		}
	}
	return ours >= 2 && ours > others
}

var (
	givesUserData = lazyregexp.New(`(?m)^\s*(user_data(?:_base64)?|content)\s*=\s*(.*)`)
	readsFile     = lazyregexp.New(`\b(templatefile|file|filebase64)\(\s*"(?:\$\{path\.module\}/)?([^"$]+)"`)
)

// TerraformUse is a line of Terraform's source that gives user data.
type TerraformUse struct {
	Line int
	// File is what it reads, from the source's folder. It is empty if only a plan would show the value.
	File string
	// Rendered says that the file goes through templatefile.
	Rendered bool
}

// TerraformUses finds such lines by their look, and evaluates nothing.
func TerraformUses(source []byte) (uses []TerraformUse) {
	number, inCloudInit := 0, false
	for line := range bytes.Lines(textfile.Clean(source)) {
		if number++; bytes.HasPrefix(line, []byte("data ")) || bytes.HasPrefix(line, []byte("resource ")) {
			inCloudInit = bytes.Contains(line, []byte("cloudinit_config"))
		}
		match := givesUserData().FindSubmatch(line)
		if match == nil || string(match[1]) == "content" && !inCloudInit {
			continue
		}
		use := TerraformUse{Line: number}
		if call := readsFile().FindSubmatch(match[2]); call != nil && string(match[1]) != "content" {
			// A part of cloudinit_config is typed by the source, and may have no marker of its own.
			use.File, use.Rendered = string(call[2]), string(call[1]) == "templatefile"
		}
		uses = append(uses, use)
	}
	return uses
}
