// Package plan is the agent's half of a spec: what the composer writes into
// user data and the agent reads back. The json tags are also the spec's keys.
// A new field needs a since tag too: see [Plan.LowestVersion].
package plan

import "time"

// DefaultTimeout is the deadline of a built plan that names none.
const DefaultTimeout = 30 * time.Minute

// WorkingTime is what is left of a timeout after keeping some back to report and signal.
func WorkingTime(timeout time.Duration) time.Duration {
	return timeout - min(timeout/20, 10*time.Second)
}

// Plan is what the agent is asked to do on one instance. Version and Signal
// keep their shape in every format, so that any agent can report a plan that
// it is too old to run.
type Plan struct {
	Version int    `json:"version"`
	Signal  Signal `json:"signal,omitzero"`

	Env     map[string]Value  `json:"env,omitempty"`
	Secrets map[string]Secret `json:"secrets,omitempty"`
	Steps   []Step            `json:"steps,omitempty"`
	Checks  []Check           `json:"checks,omitempty"`
	Report  Report            `json:"report,omitzero"`
	Proxy   Proxy             `json:"proxy,omitzero"`
	Agent   Agent             `json:"agent,omitzero"`

	// Files are those that cloud-config cannot write.
	Files []File `json:"files,omitempty" since:"2" spec:"-"`

	// Assets is s3://bucket/prefix, below which the agent reads objects named by digest.
	Assets Value `json:"assets,omitzero" since:"2"`
	// Stub is set if most of the plan is in such an object. See [Plan.Split].
	Stub Stub `json:"stub,omitzero" since:"2" spec:"-"`

	// Node means that nodeadm joins this instance to a cluster, which must wait for the steps.
	Node bool `json:"node,omitempty" spec:"-"`

	// Allow has the ids of findings that are intended.
	Allow []string `json:"allow,omitempty"`

	// Sources maps the SourceKey of a script or boothook to the name that its
	// author knows it by. Content is the one thing that every consumer keeps.
	Sources map[string]string `json:"sources,omitempty"`
}

// Signal says who waits for the verdict, and for how long.
type Signal struct {
	Stack    Value `json:"stack,omitzero"`
	Resource Value `json:"resource,omitzero"`
	// Discover takes whichever of Stack and Resource is missing from the tags.
	Discover      bool  `json:"discover,omitempty"`
	Handle        Value `json:"handle,omitzero"`
	LifecycleHook Value `json:"lifecycle_hook,omitzero"`
	// MarkUnhealthy has Auto Scaling replace an instance that has failed.
	MarkUnhealthy bool     `json:"mark_unhealthy,omitempty"`
	Timeout       Duration `json:"timeout,omitzero"`
}

// HasTarget reports whether anything waits for the verdict.
func (s Signal) HasTarget() bool {
	return s != Signal{Timeout: s.Timeout}
}

// Secret says where a value is kept. It never holds one.
type Secret struct {
	SecretsManager Value `json:"secretsmanager,omitzero"`
	SSM            Value `json:"ssm,omitzero"`
	// Key picks one member of a value that is a JSON object.
	Key string `json:"key,omitempty"`
	// Version is a parameter's number or label, or a secret's version id or stage.
	Version Value `json:"version,omitzero"`
}

// Step is one unit of work that the agent runs after the parts.
type Step struct {
	Name string `json:"name"`
	// Run is inline shell.
	Run string `json:"run,omitempty"`
	// Script is a whole executable text, which a spec gives as `file`.
	Script string `json:"script,omitempty" spec:"-"`
	URL    Value  `json:"url,omitzero"`
	SHA256 Value  `json:"sha256,omitzero"`

	// Needs is nil for "every step before this one"; an empty list needs nothing.
	Needs []string `json:"needs,omitzero"`
	// Timeout limits each attempt.
	Timeout Duration         `json:"timeout,omitzero"`
	Retries int              `json:"retries,omitempty"`
	User    string           `json:"user,omitempty"`
	Env     map[string]Value `json:"env,omitempty"`
	Secrets []string         `json:"secrets,omitempty"`
	// Reboot restarts the machine once the step has succeeded.
	Reboot bool `json:"reboot,omitempty"`
}

// Needs returns the names of the steps that step i waits for.
func (p Plan) Needs(i int) []string {
	if p.Steps[i].Needs != nil {
		return p.Steps[i].Needs
	}
	var earlier []string
	for _, step := range p.Steps[:i] {
		earlier = append(earlier, step.Name)
	}
	return earlier
}

// Check is a condition that must hold before SUCCESS. It tests one thing.
type Check struct {
	Unit    string `json:"unit,omitempty"`
	HTTP    Value  `json:"http,omitzero"`
	TCP     Value  `json:"tcp,omitzero"`
	Command string `json:"command,omitempty"`
	// TargetGroup is the ARN of a target group in which this instance must be healthy.
	TargetGroup Value `json:"target_group,omitzero" since:"2"`
	// NodeReady and NodeRegistered ask the cluster about this instance's Node.
	NodeReady      bool `json:"node_ready,omitempty"`
	NodeRegistered bool `json:"node_registered,omitempty"`
	// Timeout gives up on the check before the deadline does.
	Timeout Duration `json:"timeout,omitzero"`
}

// Report says where the account of the boot goes before the signal.
type Report struct {
	// S3 is s3://bucket/prefix.
	S3       Value `json:"s3,omitzero"`
	LogGroup Value `json:"log_group,omitzero"`
	// LogTail lets output reach the console and a handle's reason too. Nil leaves
	// that to the image.
	LogTail *bool `json:"log_tail,omitempty"`
}

// Proxy carries the agent's and the boothook's calls, and is given to steps.
type Proxy struct {
	HTTPS   Value   `json:"https,omitzero"`
	HTTP    Value   `json:"http,omitzero"`
	NoProxy []Value `json:"no_proxy,omitempty"`
}

// Agent says where the boothook gets the agent on an image that has none.
type Agent struct {
	Download
	// AMD64 and ARM64 replace Download on their architecture.
	AMD64 Download `json:"amd64,omitzero"`
	ARM64 Download `json:"arm64,omitzero"`
	// Locked is a spec's "agent: locked". A build replaces it with the lock's downloads.
	Locked bool `json:"-"`
}

// Download is a file at an https or s3 URL.
type Download struct {
	URL    Value `json:"url,omitzero"`
	SHA256 Value `json:"sha256,omitzero"`
}
