// Package mime reads EC2 user data as cloud-init does, and writes archives that
// cloud-init reads back unchanged.
//
// [Read] follows cloud-init 22.2 and later. It gives two views at once: the
// parts as their author meant them, and the problems that keep cloud-init from
// seeing them so.
package mime

import (
	"bytes"
	"strings"
	"unicode"
)

// The media types that cloud-init handles, and that of EKS's nodeadm.
const (
	TypeScript            = "text/x-shellscript"
	TypeScriptPerBoot     = "text/x-shellscript-per-boot"
	TypeScriptPerInstance = "text/x-shellscript-per-instance"
	TypeScriptPerOnce     = "text/x-shellscript-per-once"
	TypeBoothook          = "text/cloud-boothook"
	TypeCloudConfig       = "text/cloud-config"
	TypeJSONPatch         = "text/cloud-config-jsonp"
	TypeJinja             = "text/jinja2"
	TypeInclude           = "text/x-include-url"
	TypeIncludeOnce       = "text/x-include-once-url"
	TypePartHandler       = "text/part-handler"
	TypeNodeConfig        = "application/node.eks.aws"

	typeArchive      = "text/cloud-config-archive"
	typePlain        = "text/plain"
	typeNotMultipart = "text/x-not-multipart"
)

// Part is one leaf of user data. [Write] uses the first five fields.
type Part struct {
	// Type is the media type in effect, after first-line markers have had their say.
	Type string
	// Name is the file name under which cloud-init stores the part: the declared
	// one, cleaned, or part-NNN. An include has none, and whatever it fetches
	// takes up numbers that Read cannot know of.
	Name string
	// Body is the content as its author meant it: decoded, with Unix line ends,
	// and for a boothook without the marker line. Where the part has no problem,
	// a script or boothook is stored on the instance as exactly these bytes. One
	// in liftoff's self-decoding wrapper is unwrapped here, as it is there once it runs.
	Body []byte
	// MergeType is the merge rule that cloud-init takes from the headers.
	MergeType string
	// LaunchIndex, if not empty, confines the part to one instance of a launch.
	LaunchIndex string

	// DeclaredType and DeclaredName are what the headers say, if anything.
	DeclaredType, DeclaredName string
	// Line is the line of the input, after gunzip, on which Body starts.
	Line int
	// Encoded means that the lines of Body are not lines of the input.
	Encoded bool
	// Dropped means that cloud-init makes no use of the part.
	Dropped bool
}

// IsScript reports whether the part is a script of any frequency.
func (p Part) IsScript() bool {
	switch p.Type {
	case TypeScript, TypeScriptPerBoot, TypeScriptPerInstance, TypeScriptPerOnce:
		return true
	}
	return false
}

// RenderedType is the type of what a jinja part yields, and Type for any other.
func (p Part) RenderedType() string {
	if p.Type != TypeJinja {
		return p.Type
	}
	_, template, _ := bytes.Cut(trimLeadingSpace(p.Body), []byte("\n"))
	return markerType(template)
}

// CleanName is the name under which cloud-init stores a part that declares name.
func CleanName(name string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '/':
			return '_'
		case r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_-.()", r)):
			return r
		}
		return -1
	}, name)
}

const (
	boothookMarker = "#cloud-boothook"
	configMarker   = "#cloud-config"
)

// markers has each marker before any that is a prefix of it.
var markers = [...]struct{ prefix, mediaType string }{
	{"#!", TypeScript},
	{"#cloud-config-archive", typeArchive},
	{"#cloud-config-jsonp", TypeJSONPatch},
	{configMarker, TypeCloudConfig},
	{boothookMarker, TypeBoothook},
	{"#include-once", TypeIncludeOnce},
	{"#include", TypeInclude},
	{"#part-handler", TypePartHandler},
	{"## template: jinja", TypeJinja},
}

// handledTypes are the types that cloud-init acts on.
var handledTypes = []string{
	TypeScript, TypeScriptPerBoot, TypeScriptPerInstance, TypeScriptPerOnce, TypeBoothook, TypeCloudConfig,
	TypeJSONPatch, TypeJinja, TypeInclude, TypeIncludeOnce, TypePartHandler, typeArchive,
}

// markerType is the type that the start of body announces, or "".
func markerType(body []byte) string {
	body = trimLeadingSpace(body)
	for _, marker := range markers {
		if hasPrefixFold(body, marker.prefix) {
			return marker.mediaType
		}
	}
	return ""
}

func trimLeadingSpace(text []byte) []byte { return bytes.TrimLeftFunc(text, unicode.IsSpace) }

func hasPrefixFold(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && strings.EqualFold(string(text[:len(prefix)]), prefix)
}

func isBlank(text []byte) bool { return len(trimLeadingSpace(text)) == 0 }

func countLines(text []byte) int { return bytes.Count(text, []byte("\n")) }

// firstNonASCII is the offset of the first byte above 127, or -1.
func firstNonASCII(text []byte) int {
	return bytes.IndexFunc(text, func(r rune) bool { return r > unicode.MaxASCII })
}
