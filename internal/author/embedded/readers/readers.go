// Package readers chooses the reader for a file that holds user data.
package readers

import (
	"github.com/liftoff/liftoff/internal/author/embedded"
	"github.com/liftoff/liftoff/internal/author/embedded/manifests"
	"github.com/liftoff/liftoff/internal/author/embedded/terraform"
	"github.com/liftoff/liftoff/internal/author/filekind"
)

// For is the reader of a kind of file, or nil if that kind is not read this way.
func For(kind filekind.Kind) embedded.Reader { return byKind[kind] }

var byKind = map[filekind.Kind]embedded.Reader{
	filekind.TerraformJSON: terraform.Read,

	filekind.Manifests: manifests.Read,
}
