package mime

import (
	"bytes"
	"slices"

	"github.com/liftoff/liftoff/diag"
)

const maxFileName = 255

// checkNames finds the scripts that are lost on their way to the disk.
func (r *reader) checkNames() {
	type file struct{ folder, name, launchIndex string }
	stored := map[file]int{}
	lose := func(i int, rule, format string, args ...any) {
		p := problem(diag.Error, rule, r.Parts[i].Line, "give each script its own name, of ASCII letters and digits", format, args...).repaired()
		p.Part, r.Parts[i].Dropped = i, true
		r.report(p)
	}
	for i, part := range r.Parts {
		part.Type = part.RenderedType()
		if part.Dropped || !part.IsScript() && part.Type != TypeBoothook {
			continue
		}
		key := file{part.Type, part.Name, part.LaunchIndex}
		earlier, taken := stored[key]
		switch {
		case part.Name == "" || part.Name == "." || part.Name == ".." || len(part.Name) > maxFileName:
			lose(i, RuleUnusableName, "cloud-init cannot store a script under the name %.80q, and drops it", part.DeclaredName)
			continue
		case part.Type == TypeScript && part.Name == "runcmd" && slices.ContainsFunc(r.Parts, hasRuncmd):
			lose(i, RuleDuplicateName, "cloud-init overwrites a script named %q with the runcmd of cloud-config", part.Name)
		case taken && part.IsScript() && !bytes.Equal(r.Parts[earlier].Body, part.Body):
			lose(earlier, RuleDuplicateName, "cloud-init overwrites this script with the one on line %d, also named %q", part.Line, part.Name)
		case taken && part.IsScript():
			r.Parts[earlier].Dropped = true
			p := problem(diag.Note, RuleDuplicateName, r.Parts[earlier].Line, "remove one", "the same script %q comes again on line %d, and runs once", part.Name, part.Line)
			p.Part = earlier
			r.report(p)
		}
		stored[key] = i
	}
}

func hasRuncmd(part Part) bool {
	return part.Type == TypeCloudConfig && !part.Dropped && bytes.Contains(part.Body, []byte("runcmd"))
}
