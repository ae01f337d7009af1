package mime

import (
	"fmt"

	"github.com/liftoff/liftoff/diag"
)

// Problem is a way in which cloud-init departs from what the author meant.
//
// An Error means that something is certainly dropped, garbled or unable to run.
// A Warning means that it depends on the version or the instance, so that only
// the boot can tell. A Note is harmless. The position has a line and no file.
type Problem struct {
	diag.Finding
	// Part is an index into Document.Parts, or -1 for the user data as a whole.
	Part int
	// Repaired means that there is one clear meaning and Document.Parts holds
	// it: the same parts under distinct names, written again, are sound.
	Repaired bool
}

// The rules of the problems that Read reports.
const (
	RuleByteOrderMark       = "byte-order-mark"
	RuleBase64UserData      = "base64-user-data"
	RuleDoubleGzip          = "double-gzip"
	RuleCorruptGzip         = "corrupt-gzip"
	RuleCorruptBase64       = "corrupt-base64"
	RuleNotUTF8             = "not-utf8"
	RuleTextBeforeHeaders   = "text-before-headers"
	RuleIndentedArchive     = "indented-archive"
	RuleNoMIMEVersion       = "no-mime-version"
	RuleUnusedBoundary      = "unused-boundary"
	RuleUnclosedArchive     = "unclosed-archive"
	RuleTextOutsideParts    = "text-outside-parts"
	RuleBodyInHeaders       = "body-in-headers"
	RuleArchiveInPart       = "archive-in-part"
	RuleInvalidArchive      = "invalid-archive"
	RuleInvalidYAML         = "invalid-yaml"
	RuleNoMarker            = "no-marker"
	RuleMisspeltType        = "misspelt-content-type"
	RuleForeignPart         = "foreign-part"
	RuleMarkerOverridesType = "marker-overrides-type"
	RuleEmptyPart           = "empty-part"
	RuleNonASCII            = "non-ascii-part"
	RuleNonASCIIComment     = "non-ascii-comment"
	RuleNoShebang           = "no-shebang"
	RuleTextBeforeShebang   = "text-before-shebang"
	RuleCarriageReturn      = "carriage-return"
	RuleUnrenderedJinja     = "unrendered-jinja"
	RuleIgnoredMergeType    = "ignored-merge-type"
	RuleUnusableName        = "unusable-file-name"
	RuleDuplicateName       = "duplicate-file-name"
	RuleLaunchIndex         = "launch-index"
)

const wholeDocument = -1

func problem(severity diag.Severity, rule string, line int, hint, format string, args ...any) Problem {
	return Problem{Part: wholeDocument, Finding: diag.Finding{
		Rule: rule, Severity: severity, Position: diag.Position{Line: line}, Message: fmt.Sprintf(format, args...), Hint: hint,
	}}
}

func (p Problem) repaired() Problem {
	p.Repaired = true
	return p
}
