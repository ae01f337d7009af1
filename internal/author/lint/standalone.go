package lint

import (
	"slices"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/ccsubset"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// Standalone finds what else the agent would refuse on an image without cloud-init,
// and the SSH keys that it would install in vain.
func Standalone(data []byte, locate yamlx.Locator) diag.Findings {
	work, findings := ccsubset.ReadUserData(data, locate, ccsubset.Instance{})
	return slices.DeleteFunc(append(findings, work.Settings.DamagedKeys...), func(f diag.Finding) bool {
		return f.Rule != rule.StandaloneUnsupported.ID && f.Rule != rule.InvalidValue.ID
	})
}
