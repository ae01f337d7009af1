//go:build linux

package cloudinit

import (
	"io/fs"
	"os"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/internal/instance/host"
)

// ImageConfig reads the files by which an image sets cloud-init's defaults. They
// count whether or not cloud-init is installed.
func ImageConfig(h host.Host) (configs []*yamlx.Node, notes diag.Findings) {
	dropIns, _ := fs.Glob(os.DirFS(h.Root), "etc/cloud/cloud.cfg.d/*.cfg")
	for _, name := range append([]string{"etc/cloud/cloud.cfg"}, dropIns...) {
		name = "/" + name
		text, err := h.ReadFile(name)
		if err != nil {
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
