//go:build linux

package standalone

import (
	"context"
	"fmt"
	"iter"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/mime"
)

func commands(name, mediaType, script string) []mime.Part {
	if script == "" {
		return nil
	}
	return []mime.Part{{Name: name, Type: mediaType, Body: []byte(script)}}
}

func ofType(parts []mime.Part, mediaType string) []mime.Part {
	return slices.DeleteFunc(slices.Clone(parts), func(p mime.Part) bool { return p.Type != mediaType })
}

func byName(scripts []mime.Part) []mime.Part {
	return userdata.ByName(scripts, func(p mime.Part) string { return p.Name })
}

// programs runs parts that share a name, too, where cloud-init would lose one.
func programs(kind string, frequency Frequency, parts []mime.Part) iter.Seq[Task] {
	var tasks []Task
	seen := map[string]int{}
	for _, part := range parts {
		name := strings.TrimSpace(kind + " " + part.Name)
		if name == "script "+RunCommands {
			name = RunCommands
		}
		if seen[name]++; seen[name] > 1 {
			name = fmt.Sprintf("%s #%d", name, seen[name])
		}
		tasks = append(tasks, Task{Name: name, Frequency: frequency, Repeatable: frequency == PerBoot, Program: &part})
	}
	return slices.Values(tasks)
}

// scriptFolder runs parts together with the scripts in one of cloud-init's folders for them.
func (m *Machine) scriptFolder(folder string, frequency Frequency, parts []mime.Part) iter.Seq[Task] {
	return func(yield func(Task) bool) {
		scripts, err := m.withStoredScripts(folder, parts)
		if err != nil {
			yield(Task{Name: folder + " scripts", Frequency: PerBoot, Repeatable: true, Action: func(context.Context) error { return err }})
			return
		}
		programs(folder+" script", frequency, byName(scripts))(yield)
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
