//go:build linux

package standalone

import (
	"iter"
	"slices"

	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/mime"
)

// Frequency is how often a task runs.
type Frequency int

// The frequencies. PerOnce outlasts the instance, in images made of it.
const (
	PerInstance Frequency = iota
	PerBoot
	PerOnce
)

// Task is one thing to do in a stage: a module of the agent's or a program of the user's.
type Task struct {
	// Name is the same in every boot of an instance, and no other task has it.
	Name      string
	Frequency Frequency
	// Repeatable is whether it can run again after an interruption. A program
	// can do so only in another boot.
	Repeatable bool
	// GivesAccess marks what it takes to log in, which is done even after a failure.
	GivesAccess bool
	// Exactly one of these is set.
	Action  action
	Program *mime.Part
}

// Stage is named as cloud-init's is.
type Stage struct {
	Name string
	// Tasks looks for the scripts on the disk only when their turn has come, since
	// an earlier task may put them there.
	Tasks iter.Seq[Task]
}

// The names of the programs that are made of cloud-config's lists.
const (
	BootCommands = "bootcmd"
	RunCommands  = userdata.Runcmd
)

// Stages lists the work in cloud-init's order. parts are the boothooks and scripts.
func (m *Machine) Stages(parts []mime.Part) []Stage {
	parts = slices.Concat(parts, commands(RunCommands, mime.TypeScript, m.Settings.RunCommands))
	var stages []Stage
	for _, stage := range userdata.InRunOrder(map[string]iter.Seq[Task]{
		"set_hostname":                   module("hostname", m.setHostname()),
		"parts":                          programs("boothook", PerBoot, ofType(parts, mime.TypeBoothook)),
		"bootcmd":                        programs("", PerBoot, commands(BootCommands, mime.TypeBoothook, m.Settings.BootCommands)),
		"write_files":                    ifAsked(Task{Name: "write_files", Repeatable: !m.appends(false), Action: m.writeBatch(false)}),
		"growpart":                       eachBoot("growpart", m.growPartitions()),
		"resizefs":                       eachBoot("resize_rootfs", m.resizeRoot()),
		"disk_setup":                     chain(module("disk_setup", m.partitionDisks()), module("fs_setup", m.makeFileSystems())),
		"mounts":                         module("mounts", m.mountAll()),
		"update_hostname":                eachBoot("update_hostname", m.updateHostname()),
		"update_etc_hosts":               eachBoot("manage_etc_hosts", m.updateEtcHosts()),
		"ca_certs":                       module("ca_certs", m.trustCertificates()),
		"users_groups":                   access("users", m.makeAccounts()),
		"ssh":                            chain(access("ssh host keys", m.makeHostKeys()), access("ssh_authorized_keys", m.authorizeKeys())),
		"set_passwords":                  access("passwords", m.setPasswords()),
		"timezone":                       module("timezone", m.setTimezone()),
		"package_update_upgrade_install": module("packages", m.installPackages()),
		"write_files_deferred":           ifAsked(Task{Name: "deferred write_files", Repeatable: !m.appends(true), Action: m.writeBatch(true)}),
		"scripts_per_once":               m.scriptFolder("per-once", PerOnce, ofType(parts, mime.TypeScriptPerOnce)),
		"scripts_per_boot":               m.scriptFolder("per-boot", PerBoot, ofType(parts, mime.TypeScriptPerBoot)),
		"scripts_per_instance":           m.scriptFolder("per-instance", PerInstance, ofType(parts, mime.TypeScriptPerInstance)),
		"scripts_user":                   programs("script", PerInstance, byName(ofType(parts, mime.TypeScript))),
		"final_message":                  eachBoot("final_message", m.sayFinalMessage()),
		"power_state_change":             module("power_state", m.rebootAtTheEnd()),
	}) {
		stages = append(stages, Stage{stage.Name, chain(stage.Modules...)})
	}
	return stages
}

func chain(sequences ...iter.Seq[Task]) iter.Seq[Task] {
	return func(yield func(Task) bool) {
		for _, sequence := range sequences {
			for task := range sequence {
				if !yield(task) {
					return
				}
			}
		}
	}
}

// ifAsked leaves out a module of which the settings ask nothing.
func ifAsked(task Task) iter.Seq[Task] {
	return func(yield func(Task) bool) {
		if task.Action != nil {
			yield(task)
		}
	}
}

func module(name string, work action) iter.Seq[Task] {
	return ifAsked(Task{Name: name, Repeatable: true, Action: work})
}

func eachBoot(name string, work action) iter.Seq[Task] {
	return ifAsked(Task{Name: name, Frequency: PerBoot, Repeatable: true, Action: work})
}

func access(name string, work action) iter.Seq[Task] {
	return ifAsked(Task{Name: name, Repeatable: true, GivesAccess: true, Action: work})
}
