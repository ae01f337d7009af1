//go:build linux

package standalone

import (
	"context"
	"iter"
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

// scriptFolder runs parts together with the scripts in one of cloud-init's folders for them.
func (m *Machine) scriptFolder(folder string, frequency Frequency, parts []mime.Part) iter.Seq[Task] {
	return func(yield func(Task) bool) {
		scripts, err := m.withStoredScripts(folder, parts)
		if err != nil {
			yield(Task{Name: folder + " scripts", Frequency: PerBoot, Repeatable: true, Action: func(context.Context) error { return err }})
			return
		}
		slices.Values(programs(folder+" script", frequency, byName(scripts)))(yield)
	}
}

// withStoredScripts lets a part take the place of a script of the same name.
func (m *Machine) withStoredScripts(folder string, parts []mime.Part) ([]mime.Part, error) {
	if folder == "per-once" && m.Host.Exists("/var/lib/cloud/sem/config_scripts_per_once.once") {
		return parts, nil
	}
	scripts := slices.Clone(parts)
	for _, name := range filesIn(m.Host, "/var/lib/cloud/scripts/"+folder) {
		script := mime.Part{Name: path.Base(name), Type: mime.TypeScript}
		info, err := os.Stat(m.Host.Path(name))
		if err != nil || !info.Mode().IsRegular() || info.Mode()&0o111 == 0 ||
			slices.ContainsFunc(parts, func(p mime.Part) bool { return p.Name == script.Name }) {
			continue
		}
		if script.Body, err = m.Host.ReadFile(name); err != nil {
			return nil, err
		}
		scripts = append(scripts, script)
	}
	return scripts, nil
}

// filesIn is empty for a folder that is not there.
func filesIn(h host.Host, folder string) (names []string) {
	entries, _ := os.ReadDir(h.Path(folder))
	for _, entry := range entries {
		names = append(names, path.Join(folder, entry.Name()))
	}
	return names
}
