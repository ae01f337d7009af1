// Package settings finds what an instance has been told: the plan in its user data
// and its image's defaults. The agent and cfn-hup both go by it.
package settings

import (
	"errors"
	"io/fs"
	"net/http"
	"net/url"

	"golang.org/x/net/http/httpproxy"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/aws/awsapi"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/internal/format/verdict"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/internal/instance/assetstore"
	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/instance/journal"
	"github.com/liftoff/liftoff/mime"
)

const defaultsFile = "/etc/liftoff/agent.yaml"

// Defaults reads the image's defaults, as far as it can. Its error is a [*verdict.Failure].
func Defaults(h host.Host) (plan.Defaults, error) {
	var defaults plan.Defaults
	data, err := h.ReadFile(defaultsFile)
	if errors.Is(err, fs.ErrNotExist) {
		return defaults, nil
	} else if err != nil {
		return defaults, verdict.Failf(rule.DefaultsInvalid, "%v", err)
	}
	positions, findings := yamlx.Decode(defaultsFile, data, &defaults)
	for _, problem := range defaults.Validate() {
		findings = append(findings, diag.Finding{Severity: diag.Error, Position: positions.At(problem.Path), Message: problem.Message, Hint: problem.Hint})
	}
	for _, finding := range findings {
		if finding.Severity == diag.Error {
			return defaults, verdict.Failf(rule.DefaultsInvalid, "%s: %s (%s)", finding.Position, finding.Message, finding.Hint)
		}
	}
	return defaults, nil
}

// PlansIn returns the boothook of each plan among the parts.
func PlansIn(parts []mime.Part) (boothooks [][]byte) {
	for _, part := range parts {
		if userdata.IsPlan(part) {
			boothooks = append(boothooks, part.Body)
		}
	}
	return boothooks
}

// Plan reads the plan in a boothook, as far as it can. A stub stays one until its body has been fetched.
func Plan(h host.Host, boothook []byte) (plan.Plan, error) {
	found, err := plan.FromBoothook(boothook)
	found, _ = assetstore.Plan(h, found)
	return found, err
}

// InForce returns all that can be read of a journal's plan, joined to the image's
// defaults. With no journal, or an adopted one, that is the defaults alone.
func InForce(h host.Host, j *journal.Journal) plan.Plan {
	// The verdict has named whatever is wrong with either.
	defaults, _ := Defaults(h)
	var found plan.Plan
	if j != nil && !j.Report.Adopted {
		plans := j.Plans
		if plans == nil {
			document, _ := mime.Read(j.UserData)
			plans = PlansIn(document.Parts)
		}
		if len(plans) > 0 {
			found, _ = Plan(h, plans[0])
		}
	}
	return found.WithDefaults(defaults)
}

// Transport goes through a plan's proxy, or else the environment's.
func Transport(proxy plan.Proxy) awsapi.Transport {
	if !proxy.IsSet() {
		return awsapi.Transport{Proxy: http.ProxyFromEnvironment}
	}
	var config httpproxy.Config
	config.HTTPSProxy, config.HTTPProxy, config.NoProxy = proxy.Settings()
	choose := config.ProxyFunc()
	return awsapi.Transport{Proxy: func(request *http.Request) (*url.URL, error) { return choose(request.URL) }}
}
