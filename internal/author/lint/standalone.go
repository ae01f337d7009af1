package lint

import (
	"slices"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/ccsubset"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

func standaloneRules() []rule.Rule {
	return []rule.Rule{errorRule(ccsubset.RuleUnsupported, "With `--standalone`: the agent [cannot do this](standalone.md#what-is-supported) without cloud-init.")}
}

// Standalone finds what else the agent would refuse on an image without cloud-init.
func Standalone(data []byte, locate yamlx.Locator) diag.Findings {
	_, findings := ccsubset.ReadUserData(data, locate, ccsubset.Instance{})
	return slices.DeleteFunc(findings, func(f diag.Finding) bool {
		return f.Rule != ccsubset.RuleUnsupported && f.Rule != yamlx.RuleInvalidValue
	})
}
