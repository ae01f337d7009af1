package hupconf

import (
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/format/initmeta"
)

// Part is what a hook watches of a resource. Its value ends the names of the action's
// variables, such as CFN_NEW_METADATA.
type Part string

// The parts.
const (
	LastUpdated Part = "LAST_UPDATED"
	PhysicalID  Part = "PHYSICAL_RESOURCE_ID"
	Metadata    Part = "METADATA"
)

// Path is what a hook watches.
type Path struct {
	// Text is the path as it was written.
	Text string
	// Resource is a logical id.
	Resource string
	Part     Part
	// Keys lead into the Metadata. With none, all of it is watched.
	Keys []string
}

// ParsePath reads a path such as Resources.Web.Metadata.AWS::CloudFormation::Init, in
// which `\.` is a dot within a key.
func ParsePath(text string) (Path, bool) {
	words := initmeta.SplitKey(text)
	if len(words) < 2 || slices.Contains(words, "") || words[0] != "Resources" || strings.ContainsAny(words[1], " \t\n") {
		return Path{}, false
	}
	path := Path{Text: text, Resource: words[1]}
	switch rest := words[2:]; {
	case len(rest) == 0:
		path.Part = LastUpdated
	case len(rest) == 1 && rest[0] == "PhysicalResourceId":
		path.Part = PhysicalID
	case rest[0] == "Metadata":
		path.Part, path.Keys = Metadata, rest[1:]
	default:
		return Path{}, false
	}
	return path, true
}
