package build

import (
	"maps"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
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

// mediaTypeOf gives "" for a part whose type is not written.
func (b *builder) mediaTypeOf(written string, at diag.Position) (mediaType string, known bool) {
	if mediaType, known = partTypes[strings.ToLower(written)]; known {
		return mediaType, true
	}
	if written != "" && !strings.Contains(written, "/") {
		b.fail(rule.InvalidValue, at, wording.Hint(written, slices.Sorted(maps.Keys(partTypes))), "%q is not a type of part", written)
		return "", false
	}
	return strings.ToLower(written), true
}

func (b *builder) addSpecPart(path string, part spec.Part) {
	mediaType, known := b.mediaTypeOf(part.Type, b.spec.Positions.At(path+".type"))
	in := input{mediaType: mediaType}
	switch {
	case !known:
		return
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
