package lint

import (
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/lint/script"
	"github.com/liftoff/liftoff/internal/author/lint/signalflow"
	"github.com/liftoff/liftoff/internal/author/lint/stack"
	"github.com/liftoff/liftoff/internal/format/ccdoc"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

// Group is the rules about one subject.
type Group struct {
	Title string
	Rules []rule.Rule
}

// Groups lists every rule that a finding at the desk can have.
func Groups() []Group {
	return []Group{
		{"The envelope", envelopeRules()},
		{"cloud-config", configRules()},
		{"Shell", script.Rules()},
		{"Signals in shell", signalflow.Rules()},
		{"CloudFormation", stack.Rules()},
		{"Secrets", []rule.Rule{privateKey, accessKey, plainPassword}},
		{"EKS nodes", nodeRules()},
		{"Without cloud-init", standaloneRules()},
		{"The spec and the build", specRules()},
	}
}

// InstanceRules are the further ids that allow can name: those of the agent's
// findings about cloud-init.
func InstanceRules() []string {
	return strings.Fields(`script-failed boothook-failed failure-signalled signal-not-sent module-failed module-warning part-dropped part-garbled
		user-data-unread include-failed cloud-init-interrupted cloud-init-stopped`)
}

// Rules is Groups without the groups.
func Rules() []rule.Rule {
	var all []rule.Rule
	for _, group := range Groups() {
		all = slices.Concat(all, group.Rules)
	}
	return all
}

func errorRule(id, doc string) rule.Rule { return rule.Rule{ID: id, Severity: diag.Error, Doc: doc} }
func warningRule(id, doc string) rule.Rule {
	return rule.Rule{ID: id, Severity: diag.Warning, Doc: doc}
}
func noteRule(id, doc string) rule.Rule { return rule.Rule{ID: id, Severity: diag.Note, Doc: doc} }

// These are reported both here and by the composer.
var (
	emptyPart   = noteRule(mime.RuleEmptyPart, "A part is empty or has only comments. Nothing is lost, though cloud-init may warn.")
	inputLimit  = errorRule(yamlx.RuleLimit, "The input is past a [limit of size or nesting](spec.md#limits).")
	runOrder    = warningRule("run-order", "Scripts run in the order of their file names, not of their parts, and `runcmd` is one of those names. A build puts includes and JSON patches after the merged cloud-config.")
	tooLarge    = errorRule("too-large", "The user data is over the 16,384 bytes that EC2 takes.")
	invalidPlan = errorRule("invalid-plan", "A step, check, secret or signal target cannot work as it is written.")
	selfSignal  = errorRule("self-signal", "A script signals beside a plan, with `cfn-signal`, `liftoff signal`, `liftoff exec`, `aws cloudformation signal-resource` or `curl` to a wait handle, so SUCCESS could leave before the agent's verdict.")
)

func envelopeRules() []rule.Rule {
	return []rule.Rule{
		errorRule(mime.RuleNoMarker, "The first line does not say what the text is, so cloud-init drops it. `# cloud-config`, with a space, is no marker."),
		errorRule(mime.RuleNoShebang, "A script or boothook has no `#!` line, so it cannot run."),
		errorRule(mime.RuleTextBeforeShebang, "White space or a misspelt boothook marker comes before `#!`, so the script cannot run."),
		errorRule(mime.RuleByteOrderMark, "A byte order mark, or UTF-16, hides the first line from cloud-init."),
		errorRule(mime.RuleNotUTF8, "The text is not UTF-8, so cloud-init drops the part or gives up."),
		errorRule(mime.RuleCarriageReturn, "A script keeps carriage returns: cloud-init removes them only if the first line ends in CRLF."),
		errorRule(mime.RuleNonASCII, "cloud-init drops or garbles non-ASCII text in a MIME part that is not base64 or quoted-printable."),
		noteRule(mime.RuleNonASCIIComment, "The same garbling, but only in comments."),
		warningRule(mime.RuleBase64UserData, "The user data is base64. That is right for the API, and wrong for a tool that encodes it again."),
		errorRule(mime.RuleDoubleGzip, "The user data is gzipped twice, and cloud-init undoes one layer."),
		errorRule(mime.RuleCorruptGzip, "gzip data is cut short or damaged."),
		errorRule(mime.RuleCorruptBase64, "A part says that it is base64 and is not, so cloud-init may store it undecoded."),
		errorRule(mime.RuleNoMIMEVersion, "An archive has no `MIME-Version` in its first 4,096 bytes, so cloud-init drops all of it."),
		errorRule(mime.RuleTextBeforeHeaders, "A blank line or a comment comes before an archive's headers, so cloud-init drops all of it."),
		errorRule(mime.RuleIndentedArchive, "An archive is indented, so cloud-init drops all of it without a warning."),
		errorRule(mime.RuleUnusedBoundary, "The declared boundary never appears, so cloud-init drops every part without a warning."),
		warningRule(mime.RuleUnclosedArchive, "The closing boundary is missing, or is mistyped and so becomes a line of the last part."),
		errorRule(mime.RuleTextOutsideParts, "Text stands before the first boundary or after the last, where cloud-init ignores it."),
		errorRule(mime.RuleBodyInHeaders, "No blank line follows a part's headers, so its first lines are taken as headers."),
		errorRule(mime.RuleArchiveInPart, "An archive or include stands where cloud-init does not look inside it."),
		errorRule(mime.RuleInvalidArchive, "A `#cloud-config-archive` is not a list of parts."),
		errorRule(mime.RuleMisspeltType, "A content type is a near miss of one that cloud-init handles, so the part is dropped."),
		noteRule(mime.RuleForeignPart, "A part is for another reader. From 23.4, `cloud-init status` exits 2 because of it."),
		noteRule(mime.RuleMarkerOverridesType, "A part is declared a script, but its first line makes it something else."),
		errorRule(mime.RuleUnrenderedJinja, "A template's type or header keeps cloud-init from rendering it."),
		unclosedTag,
		errorRule(mime.RuleDuplicateName, "Two scripts are stored under one name, and the later silently overwrites the earlier."),
		errorRule(mime.RuleUnusableName, "Nothing usable is left of a part's file name once cloud-init has cleaned it."),
		warningRule(mime.RuleLaunchIndex, "A part is silently skipped on every instance but one of a launch."),
		warningRule(mime.RuleIgnoredMergeType, "cloud-init ignores a merge header that is in another letter case, or on a gzip part."),
		runOrder, emptyPart, tooLarge, inputLimit,
	}
}

func configRules() []rule.Rule {
	return []rule.Rule{
		errorRule(yamlx.RuleSyntax, "PyYAML cannot read the text, so cloud-init drops the part. That includes a tag such as `!Ref`."),
		errorRule(yamlx.RuleTab, "PyYAML refuses a tab outside quotes, a block or a comment, though other parsers take it, so cloud-init drops the part."),
		errorRule(yamlx.RuleDuplicateAnchor, "PyYAML refuses an anchor that is defined twice, so cloud-init drops the part."),
		errorRule(yamlx.RuleUnquotedText, "PyYAML refuses a bare `=`, `<<` or impossible date such as `2024-13-45`, so cloud-init drops the part."),
		errorRule(yamlx.RuleDuplicateKey, "A mapping gives a key twice, and the last silently wins."),
		errorRule(ccdoc.RuleMisspeltKey, "A key is a near miss of one that cloud-init knows, so it is ignored."),
		errorRule(ccdoc.RuleMisplacedKey, "A top-level key is indented under another, where cloud-init ignores it. It is a warning if the key asks for nothing, or may be meant as text or as another program's setting."),
		errorRule(ccdoc.RuleModuleNotRun, "A key asks for work whose [module does not run](#modules-that-do-not-run): the user data's own module list leaves it out, or the image's does."),
		scriptNotRun, cancelledPower,
		errorRule(yamlx.RuleUnknownKey, "In a spec, an error. In cloud-config a warning, as an image may add keys."),
		errorRule(ccdoc.RuleWrongType, "A value is not of a type that its key takes. It is an error only for `runcmd` and `bootcmd`."),
		noteRule(ccdoc.RuleDeprecatedKey, "A key still works, but makes `cloud-init status` exit 2 from 23.4."),
		decimalMode, commandNotText, retypedValue, ownerTooEarly, ownerUnknown, noDefaultUser,
		errorRule(ccdoc.RuleReplacedKey, "A later part silently replaces a whole top-level key of an earlier one."),
		warningRule(ccdoc.RuleOverriddenValue, "Two parts give different single values, and the later wins."),
		errorRule(ccdoc.RuleMergeConflict, "Two parts give a key values of different shapes, which cannot be merged, or one's `exit` would keep the other's commands from running."),
		errorRule(ccdoc.RuleInvalidMergeRule, "cloud-init cannot use a `merge_how` or `Merge-Type`, or ignores the part because of it."),
		warningRule(ccdoc.RuleUncheckedCommands, "The composer cannot have the entries of a `runcmd` or `bootcmd` checked one by one."),
	}
}

func specRules() []rule.Rule {
	return []rule.Rule{
		errorRule("spec-version", "The spec gives no version, or one that this liftoff does not read."),
		errorRule(yamlx.RuleInvalidValue, "A key of the spec has a value that it cannot take."),
		errorRule("unknown-target", "There is no such target."),
		errorRule("unreadable-file", "A file is missing, unreadable or outside the spec's folder."),
		errorRule("unfilled-ref", "Nothing gives a `{ref: NAME}` its value."),
		errorRule("unused-set", "Nothing refers to a name given with `--set`."),
		warningRule("unknown-rule", "`allow` names an id that is no rule, so it accepts nothing."),
		invalidPlan, selfSignal,
		errorRule("existing-plan", "An input already has a plan. It is carried over unless it conflicts with this build's."),
		warningRule("windows-script", "A script under `files` is copied with CRLF or a byte order mark, and Linux cannot run it so."),
		errorRule("unsupported-on-node", "The spec has something that its [family of node](eks.md#bottlerocket) cannot take."),
		warningRule("join-unchecked", "A node signals without the check `node_ready` or `node_registered`, so SUCCESS does not mean that it has joined."),
		errorRule("unwritable-part", "A part cannot be written so that cloud-init reads it back unchanged."),
	}
}
