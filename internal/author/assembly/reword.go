package assembly

import (
	"cmp"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/author/lint"
	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/format/rule"
)

const (
	sendSignal = "call userData.addSignalOnExitCommand(construct), or give the construct init"
	awaitGroup = "give the group signals: Signals.waitForAll()"
	awaitOne   = "give the instance resourceSignalTimeout"
	useToken   = "put the construct's own value in the string, such as ${bucket.bucketName} in a template literal, and not under Fn.sub"
)

// hints take the place of those that would have the reader edit the template.
var hints = map[string]string{
	rule.NeverSignalled.ID:         sendSignal,
	rule.SignalUnknownResource.ID:  "the CDK makes up logical ids, so " + sendSignal,
	rule.NoCreationPolicy.ID:       awaitOne + ", or " + awaitGroup + "; then call userData.addSignalOnExitCommand(construct)",
	rule.SignalNotAwaited.ID:       "signal the construct that waits: " + awaitOne + ", or " + awaitGroup,
	rule.DeadlineOutlastsWait.ID:   "raise resourceSignalTimeout or the timeout of signals, or lower signal.timeout in the spec",
	rule.UserDataNotBase64.ID:      "a Cfn construct takes Fn.base64(userData.render())",
	rule.UnknownReference.ID:       useToken,
	rule.UnsubstitutedReference.ID: useToken,
	rule.TextOutsideParts.ID:       "the CDK appends its commands to UserData.custom: use MultipartUserData, and addUserDataPart with makeDefault for the part that takes them",
	rule.TooLarge.ID:               "make the script an Asset, and run it with userData.addS3DownloadCommand and addExecuteFileCommand",
	rule.TemplateTooLarge.ID:       "move constructs into a NestedStack, or large files into assets",
	rule.NoInstanceProfile.ID:      "give the construct a role, with what liftoff iam prints",
	rule.MissingPermission.ID:      "pass what liftoff iam prints to role.addToPrincipalPolicy",
	rule.UnknownHook.ID:            "call group.addLifecycleHook with that lifecycleHookName and INSTANCE_LAUNCHING",
	rule.WarmPoolNotUpdated.ID:     "give the group updatePolicy: UpdatePolicy.replacingUpdate()",
	rule.NoShebang.ID:              "use UserData.forLinux(), which writes the #! line; UserData.custom does not",
	rule.InitNotRun.ID:             "give the construct init, or call applyCloudFormationInit, which also runs it",
}

// madeUpID matches a logical id that ends in the CDK's hash. Any other may be an ordinary word.
var madeUpID = lazyregexp.New(`\b[A-Za-z0-9]+[0-9A-F]{8}(?:[0-9a-f]{16,32})?\b`)

// Reword names constructs by their paths and gives hints in the CDK's terms, and adds to subjects.
func Reword(findings diag.Findings, template *cfntemplate.Template, subjects lint.Subjects) {
	pathOf := func(id string) string { return template.ConstructPath(template.Resource(id)) }
	for i := range findings {
		f := &findings[i]
		f.Hint = cmp.Or(hints[f.Rule], f.Hint)
		f.Message = madeUpID().ReplaceAllStringFunc(f.Message, func(id string) string { return cmp.Or(pathOf(id), id) })
		if construct := pathOf(resourceAt(template, f.Position)); construct != "" {
			if !slices.Contains(strings.Fields(f.Message), construct) {
				f.Message = construct + ": " + f.Message
			}
			subjects[*f] = lint.Subject{Name: construct}
		}
	}
}

// resourceAt is the logical id of the resource whose text has a position, or else empty.
func resourceAt(template *cfntemplate.Template, at diag.Position) string {
	compare := func(a, b diag.Position) int { return cmp.Or(a.Line-b.Line, a.Column-b.Column) }
	var section string
	for _, pair := range template.Root.Pairs {
		if compare(pair.Key.At, at) <= 0 {
			section = pair.Key.Text
		}
	}
	i, exact := slices.BinarySearchFunc(template.Resources, at, func(r *cfntemplate.Resource, at diag.Position) int { return compare(r.At, at) })
	if !exact {
		i--
	}
	if section != "Resources" || i < 0 {
		return ""
	}
	return template.Resources[i].ID
}
