//go:build linux

package standalone

import (
	"fmt"
	"slices"
	"strings"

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

// byName is the order in which cloud-init runs a folder of scripts.
func byName(scripts []mime.Part) []mime.Part {
	return slices.SortedStableFunc(slices.Values(scripts), func(a, b mime.Part) int { return strings.Compare(a.Name, b.Name) })
}

// programs runs parts that share a name, too, where cloud-init would lose one.
func programs(kind string, frequency Frequency, parts []mime.Part) (tasks []Task) {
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
	return tasks
}
