package provider

import (
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	tfdiag "github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"github.com/liftoff/liftoff/internal/author/build"
	"github.com/liftoff/liftoff/internal/author/spec"
	"github.com/liftoff/liftoff/internal/format/rule"
)

func isGiven(value attr.Value) bool { return !value.IsNull() && !value.IsUnknown() }

// isSpecText tells even a faulty spec from a path.
func isSpecText(text string) bool {
	return strings.Contains(text, ": ") || strings.ContainsAny(text, "{\n")
}

// checkArguments finds what is wrong with the block itself. It quotes no argument.
func (c config) checkArguments(diagnostics *tfdiag.Diagnostics) {
	refuse := func(name, summary, detail string) { diagnostics.AddAttributeError(path.Root(name), summary, detail) }
	const oneSource = "Give spec_file or spec, or part blocks, or a spec with part blocks."
	hasParts, hasSpec := len(c.Parts.Elements()) > 0, isGiven(c.Spec) || isGiven(c.SpecFile)
	noSpec := c.Spec.IsNull() && c.SpecFile.IsNull()
	onlyParts := hasParts && noSpec
	switch {
	case noSpec && !hasParts && !c.Parts.IsUnknown():
		diagnostics.AddError("Nothing to build", oneSource)
	case isGiven(c.Spec) && isGiven(c.SpecFile):
		refuse("spec", "Two specs", oneSource)
	case isGiven(c.Folder) && (onlyParts || isGiven(c.SpecFile)):
		refuse("folder", "Only an inline spec takes a folder", "Remove it. A spec_file finds its files in its own folder.")
	case isGiven(c.BaseDir) && c.SpecFile.IsNull() && c.Folder.IsNull():
		refuse("base_dir", "base_dir widens a spec's folder, and there is none", "Beside an inline spec, set folder = path.module too. Otherwise remove it.")
	case isGiven(c.BaseDir) && c.BaseDir.ValueString() == "":
		refuse("base_dir", "base_dir is empty", "Give it a value, or null to leave it out.")
	case onlyParts && len(c.Values.Elements()) > 0:
		refuse("values", "Only a spec takes values", "Remove them, and put each into its part's content, for example with templatefile.")
	case hasSpec && isGiven(c.LifecycleHook):
		refuse("lifecycle_hook", "A spec names its own hook", "Write signal: {lifecycle_hook: NAME} in the spec, with {ref: NAME} to take it from values.")
	case isGiven(c.Spec) && c.loaded == nil && !isSpecText(c.Spec.ValueString()):
		refuse("spec", "This is not the text of a spec", "Give a path as spec_file.")
	case strings.Contains(c.SpecFile.ValueString(), "\n"):
		refuse("spec_file", "This is not a path", "Give a spec's own text as spec.")
	case isGiven(c.AgentURL) && c.AgentSHA256.IsNull():
		refuse("agent_url", "agent_url needs agent_sha256", "The download runs as root. Give its digest, as sha256sum prints it.")
	}
	for _, option := range c.textOptions() {
		if isGiven(option.value) {
			c.checkOption(option, diagnostics)
		}
	}
}

// checkOption tries one option among sound ones, so that any finding is its own.
func (c config) checkOption(option textOption, diagnostics *tfdiag.Diagnostics) {
	at, text := path.Root(option.name), option.value.ValueString()
	// An unset variable must not quietly turn the signal off.
	if strings.TrimSpace(text) == "" {
		diagnostics.AddAttributeError(at, option.name+" is empty", "Give it a value, or null to leave it out.")
		return
	}
	var s settings
	for _, other := range c.textOptions() {
		other.set(&s, other.standIn)
	}
	option.set(&s, text)
	if s.Timeout <= 0 {
		diagnostics.AddAttributeError(at, "Invalid timeout", "Give a length of time such as 90s or 15m.")
		return
	}
	for _, finding := range build.Spec(spec.Load("", []byte("version: 1")), nil, s.Options, build.Leave).Findings {
		if finding.Rule == rule.InvalidPlan.ID || finding.Rule == rule.UnknownTarget.ID {
			diagnostics.AddAttributeError(at, fmt.Sprintf("Invalid %s [%s]", option.name, finding.Rule),
				detail(hide(finding.Message, []string{text}), finding.Hint))
		}
	}
}
