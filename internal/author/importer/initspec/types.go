// Package initspec turns one call of cfn-init into a spec's files, steps and checks, which do the
// same in the same order. It translates all of a call or none: where a spec cannot say what an
// entry means, the metadata stays in the template and one step calls liftoff's cfn-init.
package initspec

import (
	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// Input is a call of cfn-init and the metadata that it reads. Each stack value in them is a word of package ref.
type Input struct {
	// Words is the call, from the program on, and At is its place.
	Words []string
	At    diag.Position
	// Metadata is the whole evaluated Metadata of the resource that the call names, once for each
	// case of the template's conditions. It is empty if it could not be evaluated.
	Metadata []*yamlx.Node
	// UserData is the text of all the user data, which may start cfn-hup.
	UserData string
	// Preceded says that something runs before the call: a script, a part of one, or another call.
	Preceded bool
	// Keep leaves the metadata in the template, whether or not it can be translated.
	Keep bool
	// Taken has the names of the spec's other steps, which the new ones avoid.
	Taken []string
	// Variable gives the entry of env, or of secrets, that holds a stack value. It is asked only
	// for those that the result uses, and may be asked for one several times.
	Variable func(word string) (name string, secret bool)
}

// Result is a part of a spec. It has no word of package ref.
type Result struct {
	// Kept says that the metadata must stay in the template. Steps is then the call of cfn-init.
	Kept  bool
	Files []File
	Steps []Step
	// Units each become a check.
	Units []string
	// Notes say why the metadata stays, and where a translation differs from cfn-init.
	Notes []Note
}

// File is an entry of the spec's files, and the text to save beside the spec as Source.
type File struct {
	Source  string
	Content []byte

	Path string
	// Mode is octal, and Owner is USER or USER:GROUP. Either may be empty.
	Mode, Owner string
	Render      bool
	Secrets     []string
}

// Step is an entry of the spec's steps. It has Run, or else a Script to save beside the spec as File.
type Step struct {
	Name, Run    string
	File, Script string
	Secrets      []string
}

// Note is something that the author should know about a line of the template.
type Note struct {
	At      diag.Position
	Message string
}
