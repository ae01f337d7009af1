package userdata

import (
	"fmt"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/mime"
)

// runOrder has the modules that liftoff knows, in the order of cloud-init's own
// cloud.cfg. parts is no module: it is the reading of the parts, when boothooks run.
var runOrder = []Stage[string]{
	{"local", strings.Fields("set_hostname")},
	{"network", strings.Fields("parts bootcmd write_files growpart resizefs disk_setup mounts update_hostname update_etc_hosts ca_certs users_groups ssh set_passwords")},
	{"config", strings.Fields("timezone")},
	{"final", strings.Fields("package_update_upgrade_install write_files_deferred scripts_per_once scripts_per_boot scripts_per_instance scripts_user final_message power_state_change")},
}

// ScriptModules has the module that runs each type of script.
var ScriptModules = map[string]string{
	mime.TypeScript:            "scripts_user",
	mime.TypeScriptPerBoot:     "scripts_per_boot",
	mime.TypeScriptPerInstance: "scripts_per_instance",
	mime.TypeScriptPerOnce:     "scripts_per_once",
}

// Runcmd is the name under which cloud-init stores runcmd as one more [mime.TypeScript].
const Runcmd = "runcmd"

// Stage is one of cloud-init's, with something for each of its modules.
type Stage[T any] struct {
	Name    string
	Modules []T
}

// InRunOrder arranges what is given by module. It panics on a name that has no place.
func InRunOrder[T any](byModule map[string]T) []Stage[T] {
	stages, placed := make([]Stage[T], len(runOrder)), 0
	for i, stage := range runOrder {
		stages[i].Name = stage.Name
		for _, module := range stage.Modules {
			if work, given := byModule[module]; given {
				stages[i].Modules, placed = append(stages[i].Modules, work), placed+1
			}
		}
	}
	if placed < len(byModule) {
		panic(fmt.Sprintf("the run order lacks %d of the modules", len(byModule)-placed))
	}
	return stages
}

// ScriptModule is the module that runs the part, even a template, and empty if it is no script.
func ScriptModule(part mime.Part) string { return ScriptModules[part.RenderedType()] }

// ByName gives one module's scripts in the order in which they run: that of their file names.
func ByName[T any](scripts []T, name func(T) string) []T {
	return slices.SortedStableFunc(slices.Values(scripts), func(a, b T) int { return strings.Compare(name(a), name(b)) })
}

// RunsAfterRuncmd reports whether a script of that type and name comes after [Runcmd] in its folder.
func RunsAfterRuncmd(mediaType, name string) bool {
	return mediaType == mime.TypeScript && name > Runcmd
}
