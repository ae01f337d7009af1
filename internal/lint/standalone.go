package lint

import (
	"slices"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/lint/rule"
	"github.com/liftoff/liftoff/internal/standalone/intake"
	"github.com/liftoff/liftoff/internal/standalone/settings"
	"github.com/liftoff/liftoff/internal/yamlx"
)

func standaloneRules() []rule.Rule {
	return []rule.Rule{errorRule(settings.RuleUnsupported, "With `--standalone`: the agent [cannot do this](standalone.md#what-is-supported) without cloud-init.")}
}

// Standalone finds what else the agent would refuse on an image without cloud-init.
func Standalone(data []byte, locate yamlx.Locator) diag.Findings {
	_, findings := intake.Read(data, locate, intake.Instance{})
	return slices.DeleteFunc(findings, func(f diag.Finding) bool {
		return f.Rule != settings.RuleUnsupported && f.Rule != yamlx.RuleInvalidValue
	})
}
