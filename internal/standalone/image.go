//go:build linux

package standalone

import (
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/host"
	"github.com/liftoff/liftoff/internal/yamlx"
)

// ImageConfig reads the files by which an image sets cloud-init's defaults. They
// count here too, whether or not cloud-init is installed.
func ImageConfig(h host.Host) (configs []*yamlx.Node, notes diag.Findings) {
	for _, name := range append([]string{"/etc/cloud/cloud.cfg"}, filesIn(h, "/etc/cloud/cloud.cfg.d")...) {
		text, err := h.ReadFile(name)
		if err != nil || !strings.HasSuffix(name, ".cfg") {
			continue
		}
		if root, findings := yamlx.Parse(text, yamlx.InFile(name)); root == nil {
			findings[0].Severity = diag.Note
			notes = append(notes, findings[0])
		} else if root.Kind == yamlx.Mapping {
			configs = append(configs, root)
		}
	}
	return configs, notes
}
