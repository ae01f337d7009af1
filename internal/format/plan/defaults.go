package plan

import (
	"cmp"
	"slices"
)

// Defaults is an image's /etc/liftoff/agent.yaml.
type Defaults struct {
	Version int      `json:"version,omitempty"`
	Signal  Signal   `json:"signal,omitzero"`
	Checks  []Check  `json:"checks,omitempty"`
	Report  Report   `json:"report,omitzero"`
	Proxy   Proxy    `json:"proxy,omitzero"`
	Allow   []string `json:"allow,omitempty"`
}

// Validate returns every mistake that the types themselves cannot rule out.
func (d Defaults) Validate() []Problem {
	found := problems(Plan{}.WithDefaults(d).Validate())
	WalkValues(&d, func(path string, value *Value) {
		if value.Ref != "" {
			found.add(path, "write the value out, or set signal.discover", "nothing fills a {ref: NAME} in an image's defaults")
		}
	})
	if d.Version > Version {
		found.add("version", "bake a newer liftoff into the image", "version %d is newer than this agent reads", d.Version)
	}
	return found
}

// WithDefaults fills in what the plan leaves unsaid. A plan that names any
// target names them all, so an image's stack never hears of another's instance.
func (p Plan) WithDefaults(d Defaults) Plan {
	timeout := cmp.Or(p.Signal.Timeout, d.Signal.Timeout)
	if !p.Signal.HasTarget() {
		p.Signal = d.Signal
	}
	p.Signal.Timeout = timeout
	p.Checks = slices.Concat(d.Checks, p.Checks)
	p.Report = Report{
		S3:       cmp.Or(p.Report.S3, d.Report.S3),
		LogGroup: cmp.Or(p.Report.LogGroup, d.Report.LogGroup),
		LogTail:  cmp.Or(p.Report.LogTail, d.Report.LogTail),
	}
	if !p.Proxy.IsSet() {
		p.Proxy.HTTPS, p.Proxy.HTTP = d.Proxy.HTTPS, d.Proxy.HTTP
		p.Proxy.NoProxy = slices.Concat(d.Proxy.NoProxy, p.Proxy.NoProxy)
	}
	p.Allow = slices.Concat(d.Allow, p.Allow)
	return p
}
