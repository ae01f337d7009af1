// Package inspect says what user data will do and in what order, and turns it
// back into a spec.
package inspect

import (
	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/plan"
)

// reportVersion changes only when a field of [Report] is removed or changes its meaning.
const reportVersion = 1

// Report describes one piece of user data. The credentials in its URLs are masked.
type Report struct {
	Version int    `json:"version"`
	File    string `json:"file"`
	Size    Size   `json:"size"`
	// Parts is in the order of the archive, and Order in that of the boot.
	Parts []Part   `json:"parts"`
	Order []Action `json:"order"`
	// Config is the merged cloud-config as YAML, without liftoff's own entries.
	Config string `json:"config"`
	// NodeConfig is the spec of the merged NodeConfig as YAML, and Settings Bottlerocket's TOML.
	NodeConfig string `json:"node_config,omitempty"`
	Settings   string `json:"settings,omitempty"`
	// Strict means that each entry of bootcmd and runcmd is checked.
	Strict bool       `json:"strict"`
	Plan   *plan.Plan `json:"plan"`
	// UnfilledRefs have no values yet, so the sizes are approximate.
	UnfilledRefs []string `json:"unfilled_refs"`
	// Findings are the ways in which cloud-init departs from what was meant.
	Findings diag.Findings `json:"findings"`
}

// Size is counted as EC2 counts it: after gzip and before base64.
type Size struct {
	Bytes int  `json:"bytes"`
	Limit int  `json:"limit"`
	Gzip  bool `json:"gzip"`
	// Reserved is an estimate of what EKS or Karpenter adds. Describe leaves it to its caller.
	Reserved int `json:"reserved,omitempty"`
	// InTemplate is what a spec with unfilled refs may come to once CloudFormation fills them. That too is left to the caller.
	InTemplate int `json:"in_template,omitempty"`
	// Envelope is what no part's share accounts for: headers and transfer encodings.
	Envelope int `json:"envelope"`
}

// Part is one leaf of the user data.
type Part struct {
	// Name is the one under which cloud-init stores it. An include has none.
	Name string `json:"name"`
	Type string `json:"type"`
	Line int    `json:"line"`
	// Bytes is the decoded length, and Share how much of Size.Bytes it takes.
	Bytes       int    `json:"bytes"`
	Share       int    `json:"share"`
	MergeType   string `json:"merge_type,omitempty"`
	LaunchIndex string `json:"launch_index,omitempty"`
	// Dropped means that the boot makes no use of it, for the reason given.
	Dropped bool   `json:"dropped"`
	Reason  string `json:"reason,omitempty"`
}

// Action is one thing that happens during the boot.
type Action struct {
	Stage string `json:"stage"`
	Kind  string `json:"kind"`
	Name  string `json:"name"`
	// Part is an index into Report.Parts, if the action is a part.
	Part *int `json:"part,omitempty"`
	// Detail is for people, and its wording may change.
	Detail string `json:"detail,omitempty"`
}

// The stages before and after those of cloud-init.
const (
	stageNodeadm = "nodeadm"
	stageSteps   = "steps"
	stageChecks  = "checks"
	// stageBoot is the only one on Bottlerocket and Windows.
	stageBoot = "boot"
)
