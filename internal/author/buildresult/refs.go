package buildresult

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/spec"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/rule"
)

// checkRefs gives the build's findings, with one for each ref that only the spec or only the request has.
func (m *maker) checkRefs() diag.Findings {
	findings := slices.Clone(m.built.Findings)
	if m.Request.Refs == nil || m.built.Spec.Findings.HasErrors() {
		return findings
	}
	written, given := spec.Names(m.built.Spec.Refs()), slices.Sorted(maps.Keys(m.Request.Refs))
	for _, ref := range m.built.Refs {
		_, isSet := m.Options.Set[ref.Name]
		_, isKnown := m.Options.Values[ref.Name]
		// A colon marks what any stack knows: a pseudo parameter, an export, a condition or a mapping.
		if isSet || isKnown || strings.Contains(ref.Name, ":") || slices.Contains(given, ref.Name) || !slices.Contains(written, ref.Name) {
			continue
		}
		findings = slices.DeleteFunc(findings, func(f diag.Finding) bool {
			return f.Rule == rule.UnfilledRef.ID && f.Position == ref.At && strings.Contains(f.Message, fmt.Sprintf("%q", ref.Name))
		})
		findings = append(findings, rule.UnfilledRef.At(ref.At, "add it to refs", "nothing fills the reference %q", ref.Name))
	}
	used := slices.Concat(written, spec.Names(m.built.Refs))
	for _, name := range given {
		if slices.Contains(used, name) {
			continue
		}
		hint := "remove it: refs fill only a spec's {ref: NAME}, never ${…} in a script"
		if meant := wording.Closest(name, written); meant != "" {
			hint = fmt.Sprintf("did you mean %q?", meant)
		}
		findings = slices.DeleteFunc(findings, func(f diag.Finding) bool {
			return f.Rule == rule.UnusedSet.ID && strings.Contains(f.Message, fmt.Sprintf("%q,", name))
		})
		findings = append(findings, rule.UnusedSet.At(m.home, hint, "nothing refers to %q, given in refs", name))
	}
	return findings
}

// exposedSecrets has a finding for each place where a secret's value would go into the user data.
func (m *maker) exposedSecrets() (findings diag.Findings) {
	if slices.Contains(m.built.Origin.Allow, rule.SecretInUserData.ID) {
		return nil
	}
	const hint = "give the secret itself in secrets, and name it in the step or file that needs it"
	isSecret := func(piece Piece) bool { return piece.Ref != "" && slices.Contains(m.Request.SecretRefs, piece.Ref) }
	for _, ref := range m.built.Spec.Refs() {
		if slices.ContainsFunc(m.Request.Refs[ref.Name], isSecret) {
			findings = append(findings, rule.SecretInUserData.At(ref.At, hint, "the reference %q puts a secret into the user data, where nothing hides it", ref.Name))
		}
	}
	for _, part := range m.Request.Parts {
		at := diag.Position{File: part.Name, Line: 1}
		for _, piece := range part.Content {
			if at.Line += strings.Count(piece.Text, "\n"); isSecret(piece) {
				findings = append(findings, rule.SecretInUserData.At(at, hint, "this line puts a secret into the user data, where nothing hides it"))
			}
		}
	}
	return slices.Compact(findings)
}
