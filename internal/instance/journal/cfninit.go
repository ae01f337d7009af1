package journal

// CfnInit is what the agent keeps of the boot's runs of cfn-init, whose own records
// end with each reboot.
type CfnInit struct {
	// Source is the metadata of the first run. The timeline names any other.
	Source string `json:"source,omitempty"`
	// Runs has how much of each run of Boot is on the timeline.
	Boot int                     `json:"boot,omitempty"`
	Runs map[string]InitProgress `json:"runs,omitempty"`
	// Setbacks has the runs that did not succeed, until a later one makes up for them.
	Setbacks []InitSetback `json:"setbacks,omitempty"`
}

// InitProgress counts the configs and commands of a run that have begun, and ended.
type InitProgress struct {
	Begun int  `json:"begun"`
	Ended int  `json:"ended"`
	Over  bool `json:"over,omitempty"`
}

// InitSetback is a run of cfn-init that has not succeeded.
type InitSetback struct {
	Source     string   `json:"source"`
	ConfigSets []string `json:"config_sets,omitempty"`
	// Config is empty if the run did not get as far as one.
	Config string  `json:"config,omitempty"`
	Ending InitEnd `json:"ending"`
	// Summary quotes no output.
	Summary string   `json:"summary"`
	LogTail []string `json:"log_tail,omitempty"`
}

// InitEnd is the way in which a run has not succeeded.
type InitEnd string

// The ways.
const (
	// InitFailed is a run that failed by itself.
	InitFailed InitEnd = "failed"
	// InitKilled is a run that something else ended, which may be the real cause.
	InitKilled InitEnd = "killed"
	// InitExcused is a run that was cut off by a reboot, or whose signal a finished stack refused.
	InitExcused InitEnd = "excused"
)
