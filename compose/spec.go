package compose

import (
	"bytes"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/author/eks"
	"github.com/liftoff/liftoff/internal/author/lint"
	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

const specVersion = 1

// spec has every key of a plan, except those that it hides by declaring its own.
type spec struct {
	Version int          `json:"version"`
	Target  string       `json:"target"`
	Parts   []specPart   `json:"parts"`
	Files   []specFile   `json:"files"`
	Strict  *bool        `json:"strict"`
	EKS     eks.Settings `json:"eks"`

	SSHAuthorizedKeys []plan.Value `json:"ssh_authorized_keys"`

	plan.Plan
	Steps   []specStep `json:"steps"`
	Sources struct{}   `json:"-"`
}

type specStep struct {
	plan.Step
	File string `json:"file"`
}

type specPart struct {
	File    string `json:"file"`
	Content string `json:"content"`
	Type    string `json:"type"`
}

// UnmarshalText takes a part that is written as just its file.
func (p *specPart) UnmarshalText(text []byte) error {
	p.File = string(text)
	return nil
}

// IsSpec tells a spec, even a faulty one, from user data and templates: it has no
// first-line marker, and a line starts with one of a spec's keys or a near miss of one.
func IsSpec(data []byte) bool {
	whole, err := mime.Read(data)
	if err != nil || len(whole.Parts) != 1 || whole.Parts[0].DeclaredType != "" || lint.IsBottlerocket(data) || cfntemplate.Is(data) {
		return false
	}
	// Read as one part, since a spec that quotes an archive looks like MIME to cloud-init.
	const unmarked = "text/plain"
	single, err := mime.ReadAs(data, unmarked)
	if err != nil || len(single.Parts) != 1 || single.Parts[0].Type != unmarked && single.Parts[0].Type != mime.TypeNodeConfig {
		return false
	}
	var keys []string
	for _, field := range yamlx.Fields(reflect.TypeFor[spec]()) {
		keys = append(keys, field.Key)
	}
	for line := range bytes.Lines(textfile.Clean(data)) {
		key, _, isEntry := strings.Cut(string(line), ":")
		nested := strings.HasPrefix(key, " ") || strings.HasPrefix(key, "\t")
		key = strings.ToLower(strings.Trim(key, "{\"' \t"))
		if isEntry && !nested {
			key = wording.Closest(key, keys)
		}
		// The other keys also occur in cloud-config that has lost its marker.
		telling := key == "version" || key == "parts" || !nested && key != "ssh_authorized_keys"
		if isEntry && telling && slices.Contains(keys, key) {
			return true
		}
	}
	return false
}

// decodeSpec reports whether the spec is sound enough to go on with.
func (b *builder) decodeSpec(file File) bool {
	b.positions, b.findings = yamlx.Decode(file.Name, file.Data, &b.spec)
	at := b.positions.At("version")
	switch {
	case b.spec.Version > specVersion:
		// Its other keys may be right for that version.
		b.findings = nil
		b.fail(ruleVersion, at, "upgrade liftoff", "the spec has version %d, and this liftoff reads version %d", b.spec.Version, specVersion)
	case b.spec.Version != specVersion && !b.findings.HasErrors():
		b.fail(ruleVersion, at, `start it with "version: 1"`, "the spec does not give a known version")
	case !b.findings.HasErrors():
		b.checkAsWritten(file)
	}
	return !b.findings.HasErrors()
}

var partTypes = map[string]string{
	"script":              mime.TypeScript,
	"script-per-boot":     mime.TypeScriptPerBoot,
	"script-per-instance": mime.TypeScriptPerInstance,
	"script-per-once":     mime.TypeScriptPerOnce,
	"boothook":            mime.TypeBoothook,
	"cloud-config":        mime.TypeCloudConfig,
	"nodeconfig":          mime.TypeNodeConfig,
}

func (b *builder) addSpecPart(path string, part specPart) {
	in := input{mediaType: strings.ToLower(part.Type)}
	if mediaType, named := partTypes[in.mediaType]; named {
		in.mediaType = mediaType
	} else if part.Type != "" && !strings.Contains(part.Type, "/") {
		b.fail(yamlx.RuleInvalidValue, b.positions.At(path+".type"), wording.Hint(part.Type, slices.Sorted(maps.Keys(partTypes))), "%q is not a type of part", part.Type)
		return
	}
	switch {
	case (part.File == "") == (part.Content == ""):
		b.fail(yamlx.RuleInvalidValue, b.positions.At(path), "give exactly one of file and content", "%s must have one source", path)
		return
	case part.Content != "":
		in.name, in.inline, in.data, in.locate = path, true, []byte(part.Content), b.positions.Within(path+".content")
	default:
		name, data, ok := b.readNamed(path+".file", part.File)
		if !ok {
			return
		}
		in.name, in.data, in.locate = name, data, yamlx.InFile(b.shownName(name))
	}
	if b.spec.EKS.IsBottlerocket() {
		b.addTOML(in)
	} else {
		b.addInput(in)
	}
}
