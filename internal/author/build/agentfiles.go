package build

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/author/spec"
	"github.com/liftoff/liftoff/internal/format/ccdoc"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/rule"
)

// AddAgentFile leaves a file to the agent, and reports its mistakes at the spec's entry
// specPath. Nothing else has to join the user data: the boothook of a plan with files
// makes cloud-init wait for them.
func (b *builder) AddAgentFile(specPath string, file plan.File) {
	problems := b.spec.ValidateFile(specPath, file)
	for _, problem := range problems {
		b.fail(rule.InvalidValue, b.spec.Positions.At(problem.Path), problem.Hint, "%s", problem.Message)
	}
	if len(problems) == 0 {
		b.spec.Plan.Files = append(b.spec.Plan.Files, file)
	}
}

// agentFile is an entry as a plan has it, at one path and without any content.
func agentFile(entry spec.File, at string) plan.File {
	return plan.File{
		Path: at, Mode: (*uint32)(entry.Mode), Owner: entry.Owner, Secret: entry.Secret, Download: entry.Download,
		Extract: entry.Extract, Render: entry.Render, Secrets: entry.Secrets,
	}
}

// isForAgent reports whether cloud-config cannot write a file of an entry. Inside an
// archive's folder it could, but too early: the archive would replace it.
func (b *builder) isForAgent(entry spec.File, at string) bool {
	return entry.IsFetched() || entry.Render || entry.Extract || len(entry.Secrets) > 0 ||
		slices.ContainsFunc(b.spec.Files, func(other spec.File) bool { return other.Extract && plan.IsBelow(at, path.Clean(other.Path)) })
}

// checkFileEntry reports an entry that does not say what goes where.
func (b *builder) checkFileEntry(specPath string, entry spec.File) (ok bool) {
	at := b.spec.Positions.At
	sources := slices.DeleteFunc([]bool{entry.Source != "", entry.Content != nil, entry.Secret != "", entry.Download != plan.Download{}}, func(given bool) bool { return !given })
	switch scheme, _, isURL := strings.Cut(strings.ToLower(entry.Source), "://"); {
	case len(sources) == 0:
		b.fail(rule.InvalidValue, at(specPath), "name a file or folder beside the spec, or give content, secret or url", "%s has no source", specPath)
	case len(sources) > 1:
		b.fail(rule.InvalidValue, at(specPath), "give exactly one of source, content, secret and url", "%s must have one source", specPath)
	case !path.IsAbs(entry.Path) || strings.ContainsRune(entry.Path, 0):
		b.fail(rule.InvalidValue, at(specPath+".path"), "say where it goes on the instance, starting with /", "%s needs an absolute path", specPath)
	case isURL && slices.Contains([]string{"s3", "https", "http"}, scheme):
		b.fail(rule.UnreadableFile, at(specPath+".source"), "to have the instance download it, write url in the place of source, and add its sha256",
			"source names a file beside the spec, and cannot be a URL")
	case entry.Source == "" && !entry.Extract && strings.HasSuffix(entry.Path, "/"):
		b.fail(rule.InvalidValue, at(specPath+".path"), "end it with the file's name, or add extract: true for an archive", "%q is a folder, and the file has no name of its own", entry.Path)
	default:
		return true
	}
	return false
}

// checkRendered speaks up where rendering would quietly do less than was meant.
func (b *builder) checkRendered(specPath string, entry spec.File, files []ccdoc.File) {
	if entry.IsFetched() || len(files) == 0 || !entry.Render && len(b.spec.Secrets) == 0 {
		return
	}
	var used []string
	for _, file := range files {
		used = append(used, plan.Placeholders(file.Content)...)
		if entry.Render && bytes.Contains(file.Content, []byte("$\x00{\x00")) {
			b.fail(rule.NotUTF8, file.Origin, "save it as UTF-8", "%q is UTF-16, in which render finds no ${NAME}", file.Path)
			return
		}
	}
	slices.Sort(used)
	for _, name := range slices.Compact(used) {
		_, isSecret := b.spec.Secrets[name]
		_, isVariable := b.spec.Env[name]
		switch at := b.spec.Positions.At(specPath); {
		case !isSecret || isVariable || slices.Contains(entry.Secrets, name):
		case entry.Render:
			b.report(rule.UnrenderedSecret.At(at, "add "+name+" to this entry's secrets",
				"${%s} stays as it is, because the entry does not name that secret", name))
		// A step that has the secret may run the file, or hand it to a program that fills it.
		case !slices.ContainsFunc(b.spec.Steps, func(step spec.Step) bool { return slices.Contains(step.Secrets, name) }):
			b.report(rule.UnrenderedSecret.At(at, "add render: true and secrets: ["+name+"] to this entry",
				"${%s} stays as it is, because the entry is not rendered", name))
		}
	}
}
