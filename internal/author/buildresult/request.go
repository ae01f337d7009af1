package buildresult

import "encoding/json"

// Request is what the caller knows beside the spec. Only Version is required.
type Request struct {
	Version int `json:"version"`
	// Refs fill the spec's. If it is nil, they all stay open under their own names.
	Refs map[string]Value `json:"refs"`
	// Secrets and Report replace the spec's entries of the same names.
	Secrets map[string]Secret `json:"secrets"`
	Report  Report            `json:"report"`
	// Launcher waits for the signal. Without one, Discover has an instance signal whatever launched it.
	Launcher *Launcher `json:"launcher"`
	Discover bool      `json:"discover"`
	// Timeout replaces signal.timeout, and is written as that is.
	Timeout string `json:"timeout"`
	// Parts run after the spec's own.
	Parts []Part `json:"parts"`
	// Assets is s3://BUCKET or s3://BUCKET/PREFIX, where the caller will put the result's.
	Assets Value `json:"assets"`
	// Agents names the architectures whose agent is to be an asset, unless the spec has the key agent.
	Agents []string `json:"agents"`
}

// Secret has one of SecretsManager and SSM.
type Secret struct {
	SecretsManager Value `json:"secretsmanager"`
	SSM            Value `json:"ssm"`
	// Key is empty to keep the spec's.
	Key string `json:"key"`
	// KMSKey is the ARN of the customer managed key that it is under, if any.
	KMSKey Value `json:"kms_key"`
}

// Report is as in a spec.
type Report struct {
	S3       Value `json:"s3"`
	LogGroup Value `json:"log_group"`
}

// Launcher is an instance or an Auto Scaling group.
type Launcher struct {
	// ID is its logical id.
	ID string `json:"id"`
	// Resource is as a template has it. Its Type, its policies and the properties that give its size are read.
	Resource json.RawMessage `json:"resource"`
}

// Part is user data that is in no file.
type Part struct {
	// Name is what findings and the verdict call it.
	Name    string `json:"name"`
	Content Value  `json:"content"`
	// Type is as in a spec. If it is empty, the first line tells.
	Type string `json:"type"`
	// Commands says that it is a shell script made of separate commands, which the spec's strict applies to.
	Commands bool `json:"commands"`
}
