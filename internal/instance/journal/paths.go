package journal

import (
	"path"
)

const (
	// stateDir holds all that outlives a boot.
	stateDir = "/var/lib/liftoff"
	// InstancesDir has a folder for each instance that the disk has been.
	InstancesDir = stateDir + "/instances"
	// SpareDir has a second copy of what must hold even if user data moves, hides
	// or empties /var. It is laid out as InstancesDir is, and holds no credential.
	SpareDir = "/etc/liftoff/instances"
	// LogDir has the output of steps and stages.
	LogDir = "/var/log/liftoff"
	// OnceDir marks the per-once scripts that have run, for every instance of an image.
	OnceDir = stateDir + "/once"
	// AssetsDir has the body of the plan and the scripts, where they came as objects.
	AssetsDir = stateDir + "/assets"
	// RunDir holds what belongs to one boot.
	RunDir = "/run/liftoff"

	// RefusedSuccess is a file by which cfn-signal tells the agent that it exits 1
	// only because the stack no longer waits.
	RefusedSuccess = RunDir + "/refused-success"
	// SentFailure is a file by which cfn-signal, signal and exec tell the agent
	// that they have signalled FAILURE.
	SentFailure = RunDir + "/sent-failure"
	// UnsentSignal is a file by which they tell it why they ended without trying
	// to send anything. A later call that is heard removes it.
	UnsentSignal = RunDir + "/unsent-signal"
	// DownloadSeconds holds how long the boothook took to fetch the agent.
	DownloadSeconds = RunDir + "/download-seconds"

	// thisBoot is a copy that exists only once the agent has identified the
	// instance in this boot, and that a full disk cannot keep from being written.
	thisBoot = RunDir + "/journal.json"
	// LastInstance names the journal to show for a disk that is not running.
	LastInstance = stateDir + "/last-instance"
)

// InstanceDir holds the state of one instance, so a cloned image starts afresh.
func InstanceDir(instanceID string) string { return path.Join(InstancesDir, instanceID) }

// StoredAt is the file that holds the journal of an instance.
func StoredAt(instanceID string) string { return InstanceDir(instanceID) + "/journal.json" }

// Program is where a step's script is put. Its supervisor locks it before each attempt.
func Program(instanceID, step string) string { return InstanceDir(instanceID) + "/programs/" + step }
