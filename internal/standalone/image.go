//go:build linux

package standalone

import (
	"os"
	"path"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/host"
	"github.com/liftoff/liftoff/internal/yamlx"
	"github.com/liftoff/liftoff/mime"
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

// WithImageScripts adds the scripts that an image has in cloud-init's folders for
// them. A part of the same name takes a script's place.
func WithImageScripts(h host.Host, parts []mime.Part) ([]mime.Part, error) {
	for folder, mediaType := range map[string]string{
		"per-boot": mime.TypeScriptPerBoot, "per-instance": mime.TypeScriptPerInstance, "per-once": mime.TypeScriptPerOnce,
	} {
		if mediaType == mime.TypeScriptPerOnce && h.Exists("/var/lib/cloud/sem/config_scripts_per_once.once") {
			continue
		}
		for _, name := range filesIn(h, "/var/lib/cloud/scripts/"+folder) {
			script := mime.Part{Name: path.Base(name), Type: mediaType}
			info, err := os.Stat(h.Path(name))
			if err != nil || !info.Mode().IsRegular() || info.Mode()&0o111 == 0 ||
				slices.ContainsFunc(parts, func(p mime.Part) bool { return p.Name == script.Name && p.Type == script.Type }) {
				continue
			}
			if script.Body, err = h.ReadFile(name); err != nil {
				return nil, err
			}
			parts = append(parts, script)
		}
	}
	return parts, nil
}

// filesIn is empty for a folder that is not there.
func filesIn(h host.Host, folder string) (names []string) {
	entries, _ := os.ReadDir(h.Path(folder))
	for _, entry := range entries {
		names = append(names, path.Join(folder, entry.Name()))
	}
	return names
}
