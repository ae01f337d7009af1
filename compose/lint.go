package compose

import (
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/lint"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// Lint checks user data as it stands, as liftoff lint does, so what a build would repair
// is a fault here. It may be a script, a cloud-config, a MIME archive or Bottlerocket's
// settings, gzipped or in base64. A spec is for [Check].
//
// Of the options, only Target, CustomImage, Standalone and Allow count.
func Lint(userData File, options Options) diag.Findings {
	launch, locate := options.internal().Launch(), yamlx.InFile(userData.Name)
	if options.Target != "" && !slices.Contains(Targets(), strings.ToLower(options.Target)) {
		return diag.Findings{rule.UnknownTarget.At(diag.Position{}, wording.Hint(options.Target, Targets()), "cannot check for the target %q", options.Target)}
	}
	launch.Target = strings.ToLower(launch.Target)
	findings := lint.UserDataFor(userData.Data, locate, launch)
	if options.Standalone {
		findings = append(findings, lint.Standalone(userData.Data, locate)...)
	}
	return lint.Sort(rule.Without(findings, options.Allow))
}
