//go:build linux

package standalone

import (
	"iter"
	"slices"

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
	RunCommands  = "runcmd"
)

// Stages lists the work in cloud-init's order. parts are the boothooks and scripts.
func (m *Machine) Stages(parts []mime.Part) []Stage {
	parts = slices.Concat(parts, commands(RunCommands, mime.TypeScript, m.Settings.RunCommands))
	return []Stage{
		{"local", inOrder(module("hostname", m.setHostname()))},
		{"network", inOrder(
			programs("boothook", PerBoot, ofType(parts, mime.TypeBoothook)),
			programs("", PerBoot, commands(BootCommands, mime.TypeBoothook, m.Settings.BootCommands)),
			ifAsked(Task{Name: "write_files", Repeatable: !m.appends(false), Action: m.writeFiles()}),
			eachBoot("growpart", m.growPartitions()),
			eachBoot("resize_rootfs", m.resizeRoot()),
			module("disk_setup", m.partitionDisks()),
			module("fs_setup", m.makeFileSystems()),
			module("mounts", m.mountAll()),
			eachBoot("update_hostname", m.updateHostname()),
			eachBoot("manage_etc_hosts", m.updateEtcHosts()),
			module("ca_certs", m.trustCertificates()),
			access("users", m.makeAccounts()),
			access("ssh host keys", m.makeHostKeys()),
			access("ssh_authorized_keys", m.authorizeKeys()),
			access("passwords", m.setPasswords()),
		)},
		{"config", inOrder(module("timezone", m.setTimezone()))},
		{"final", chain(
			inOrder(
				module("packages", m.installPackages()),
				ifAsked(Task{Name: "deferred write_files", Repeatable: !m.appends(true), Action: m.writeDeferredFiles()}),
			),
			m.scriptFolder("per-once", PerOnce, ofType(parts, mime.TypeScriptPerOnce)),
			m.scriptFolder("per-boot", PerBoot, ofType(parts, mime.TypeScriptPerBoot)),
			m.scriptFolder("per-instance", PerInstance, ofType(parts, mime.TypeScriptPerInstance)),
			inOrder(
				programs("script", PerInstance, byName(ofType(parts, mime.TypeScript))),
				eachBoot("final_message", m.sayFinalMessage()),
				module("power_state", m.rebootAtTheEnd()),
			),
		)},
	}
}

func inOrder(lists ...[]Task) iter.Seq[Task] { return slices.Values(slices.Concat(lists...)) }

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
func ifAsked(task Task) []Task {
	if task.Action == nil {
		return nil
	}
	return []Task{task}
}

func module(name string, work action) []Task {
	return ifAsked(Task{Name: name, Repeatable: true, Action: work})
}

func eachBoot(name string, work action) []Task {
	return ifAsked(Task{Name: name, Frequency: PerBoot, Repeatable: true, Action: work})
}

func access(name string, work action) []Task {
	return ifAsked(Task{Name: name, Repeatable: true, GivesAccess: true, Action: work})
}
