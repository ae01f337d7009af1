package build

import (
	"maps"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/author/spec"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

var partTypes = map[string]string{
	"script":              mime.TypeScript,
	"script-per-boot":     mime.TypeScriptPerBoot,
	"script-per-instance": mime.TypeScriptPerInstance,
	"script-per-once":     mime.TypeScriptPerOnce,
	"boothook":            mime.TypeBoothook,
	"cloud-config":        mime.TypeCloudConfig,
	"nodeconfig":          mime.TypeNodeConfig,
}

func (b *builder) addSpecPart(path string, part spec.Part) {
	in := input{mediaType: strings.ToLower(part.Type)}
	if mediaType, named := partTypes[in.mediaType]; named {
		in.mediaType = mediaType
	} else if part.Type != "" && !strings.Contains(part.Type, "/") {
		b.fail(rule.InvalidValue, b.spec.Positions.At(path+".type"), wording.Hint(part.Type, slices.Sorted(maps.Keys(partTypes))), "%q is not a type of part", part.Type)
		return
	}
	switch {
	case (part.File == "") == (part.Content == ""):
		b.fail(rule.InvalidValue, b.spec.Positions.At(path), "give exactly one of file and content", "%s must have one source", path)
		return
	case part.Content != "":
		in.name, in.inline, in.data, in.locate = path, true, []byte(part.Content), b.spec.Positions.Within(path+".content")
	default:
		name, data, ok := b.folder.readNamed(path+".file", part.File)
		if !ok {
			return
		}
		in.name, in.data, in.locate = name, data, yamlx.InFile(b.folder.shownName(name))
		if b.refusesUnrendered(name, data, in.locate) {
			return
		}
	}
	if b.spec.EKS.IsBottlerocket() {
		b.addTOML(in)
	} else {
		b.addInput(in)
	}
}
