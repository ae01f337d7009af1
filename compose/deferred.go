package compose

import (
	"io/fs"
	"time"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/build"
	"github.com/liftoff/liftoff/internal/format/plan"
)

// Deferred is user data in which CloudFormation has yet to fill the refs.
type Deferred struct {
	// Pieces, filled and joined, are the user data. With no ref left there is one
	// piece, which holds what [Spec] builds and so may be gzip. Otherwise all text is ASCII.
	Pieces []Piece
	// Stack, Resource and Handle are the signal's. Each is a Text, a Ref, a Function or zero.
	Stack, Resource, Handle Piece
	// Discover means that the instance's tags give whichever of Stack and Resource is zero.
	Discover bool
	// Timeout is the agent's deadline, and zero where there is no agent.
	Timeout time.Duration
}

// Piece is a stretch of deferred user data. At most one of its fields is set.
type Piece struct {
	// Text stands for itself.
	Text string
	// Ref stands for the value of a parameter or resource, or of an attribute if it is A.B.
	Ref string
	// Base64 stands for the base64, on one line, of its pieces joined.
	Base64 []Piece
	// Function stands for the value of a CloudFormation function, which it holds as JSON.
	Function string
}

func pieces(built []build.Piece) (converted []Piece) {
	for _, piece := range built {
		converted = append(converted, Piece{Text: piece.Text, Ref: piece.Ref, Base64: pieces(piece.Base64)})
		if piece.Function != nil {
			converted[len(converted)-1].Function = string(piece.Function.Function().JSON())
		}
	}
	return converted
}

// CloudFormation is like [Spec], but leaves each ref that Set does not fill for
// CloudFormation. A Resource among the options with no stack means the template's own.
//
// The size limit is held against an assumed length for each value. As the whole
// cannot be gzipped, parts without refs are, one by one, where that is needed and allowed.
func CloudFormation(file File, folder fs.FS, options Options) (Deferred, diag.Findings) {
	return deferred(build.Spec(options.load(file, folder), folder, options.internal(), build.Defer).WithoutAssets())
}

// CloudFormationFiles is to [Files] what [CloudFormation] is to [Spec].
func CloudFormationFiles(files []File, options Options) (Deferred, diag.Findings) {
	return deferred(build.Files(inputs(files), options.internal(), build.Defer).WithoutAssets())
}

func deferred(built build.Result) (Deferred, diag.Findings) {
	if built.Findings.HasErrors() {
		return Deferred{}, built.Findings
	}
	piece := func(v plan.Value) Piece {
		if v.IsFunction() {
			return Piece{Function: string(v.Function().JSON())}
		}
		return Piece{Text: v.Text, Ref: v.Ref}
	}
	signal := built.Signal
	return Deferred{
		Pieces: pieces(built.Pieces),
		Stack:  piece(signal.Stack), Resource: piece(signal.Resource), Handle: piece(signal.Handle),
		Discover: signal.Discover, Timeout: time.Duration(signal.Timeout),
	}, built.Findings
}
