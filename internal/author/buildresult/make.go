package buildresult

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/build"
	"github.com/liftoff/liftoff/internal/author/cfnvalue"
	"github.com/liftoff/liftoff/internal/author/cfnwire"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/rule"
)

// Job is one result to make.
type Job struct {
	Request Request
	// Options are those that the request adds to.
	Options build.Options
	// Home is the input that findings about the whole build name.
	Home string
	// Build builds the inputs with [build.Defer]. It is called again whenever the options change.
	Build func(build.Options) (build.Result, error)
	// Agent gives the packed agent of an architecture.
	Agent func(arch string) ([]byte, error)
}

// Refused is the result for findings that have an error.
func Refused(findings diag.Findings) Result {
	return Result{
		Version: Version, UserData: Value{}, Policies: map[string]json.RawMessage{}, Grants: []Grant{}, Assets: []Asset{},
		Findings: append(diag.Findings{}, findings...),
	}
}

// Make gives the result, and the build behind it, whose Objects are the result's Assets.
func Make(job Job) (Result, build.Result, error) {
	m := &maker{Job: job, home: diag.Position{File: job.Home}}
	m.applyRequest()
	if err := m.settle(); err != nil {
		return Result{}, build.Result{}, err
	}
	findings := slices.Concat(m.checkRefs(), m.exposedSecrets(), m.notes, m.waitFindings)
	if findings.HasErrors() {
		return Refused(findings), build.Result{}, nil
	}
	grants, notes := m.grants()
	result := Refused(slices.Concat(findings, notes))
	result.UserData, result.Grants = valueOf(cfnvalue.Tree(m.built.Pieces)), append(result.Grants, grants...)
	maps.Copy(result.Policies, m.waiting.Policies)
	for _, object := range m.built.Objects {
		result.Assets = append(result.Assets, Asset{Name: object.Name, SHA256: object.Name, Size: object.Size})
	}
	result.Assets, m.built.Objects = append(result.Assets, m.agents...), append(m.built.Objects, m.agentObjects...)
	return result, m.built, nil
}

type maker struct {
	Job
	home  diag.Position
	built build.Result

	agents       []Asset
	agentObjects []build.Object

	waiting             cfnwire.Waiting
	notes, waitFindings diag.Findings
}

func (m *maker) applyRequest() {
	r := m.Request
	given := build.Given{
		Refs: map[string]plan.Value{}, Secrets: map[string]plan.Secret{}, Discover: r.Discover && r.Launcher != nil,
		Report: plan.Report{S3: r.Report.S3.plan(), LogGroup: r.Report.LogGroup.plan()},
	}
	known := map[string]string{}
	maps.Copy(known, m.Options.Values)
	for name, pieces := range r.Refs {
		if value := pieces.plan(); value.Ref == "" {
			known[name] = value.Text
		} else {
			given.Refs[name] = value
			delete(known, name)
		}
	}
	for name, secret := range r.Secrets {
		given.Secrets[name] = plan.Secret{SecretsManager: secret.SecretsManager.plan(), SSM: secret.SSM.plan(), Key: secret.Key}
	}
	for _, part := range r.Parts {
		given.Parts = append(given.Parts, build.GivenPart{Name: part.Name, Type: part.Type, Content: part.Content.plan(), Commands: part.Commands})
	}
	if r.Launcher != nil {
		given.Resource = cmp.Or(plan.Value{Ref: r.Launcher.Ref}, plan.Value{Text: r.Launcher.ID})
	}
	m.Options.Given, m.Options.Values, m.Options.Timeout = given, known, cmp.Or(time.Duration(r.Timeout), m.Options.Timeout)
}

// settle builds until the outcome asks for no other options. Each of them is changed once at most.
func (m *maker) settle() (err error) {
	for {
		if m.built, err = m.Build(m.Options); err != nil {
			return err
		}
		switch {
		case m.needsDiscovery():
			m.Options.Given.Discover = true
		case m.needsAssets():
			m.Options.Given.Assets = m.Request.Assets.plan()
		case m.checkRefs().HasErrors():
			return nil
		case m.fitDeadline():
		case m.waitFindings.HasErrors() || !m.needsAgent():
			return nil
		default:
			if err := m.addAgents(); err != nil {
				return err
			}
		}
	}
}

func (m *maker) needsDiscovery() bool {
	return m.Request.Discover && !m.Options.Given.Discover && !m.built.Signal.HasTarget() && !m.built.Spec.EKS.IsBottlerocket()
}

// needsAssets leaves small user data whole, where a reviewer of the template can read it.
func (m *maker) needsAssets() bool {
	if m.Options.Given.Assets.IsSet() || !m.Request.Assets.plan().IsSet() || m.built.Spec.EKS.IsBottlerocket() {
		return false
	}
	return m.built.Spec.Assets.IsSet() || m.Options.Assets != "" || slices.ContainsFunc(m.built.Findings, func(f diag.Finding) bool {
		return f.Rule == rule.TooLarge.ID || f.Rule == rule.InputLimit.ID || f.Rule == rule.NoBoothookReport.ID
	})
}

// fitDeadline works out the policies. It reports whether it has shortened the boot to suit those that the launcher had.
func (m *maker) fitDeadline() bool {
	launcher := m.Request.Launcher
	if launcher == nil {
		return false
	}
	m.waiting, m.waitFindings = cfnwire.Await(launcher.ID, launcher.Resource, time.Duration(m.built.Signal.Timeout), m.home)
	if !m.built.HasDefaultDeadline(m.Options) || m.waiting.Deadline == plan.DefaultTimeout {
		return false
	}
	m.Options.Timeout = m.waiting.Deadline
	m.notes = append(m.notes, rule.WireTimeout.As(diag.Note).At(m.home, "for another, set signal.timeout",
		"the boot gets %s, so that it ends before %s stops waiting", plan.Duration(m.waiting.Deadline), launcher.ID))
	return true
}

func (m *maker) needsAgent() bool {
	return len(m.Request.Agents) > 0 && m.agents == nil && m.built.Plan.Version > 0 && m.built.Plan.Agent == plan.Agent{}
}

func (m *maker) addAgents() error {
	place := slices.Clone(m.Request.Assets)
	place[len(place)-1].Text = strings.TrimRight(place[len(place)-1].Text, "/")
	agent := &m.Options.Given.Agent
	for _, arch := range slices.Compact(slices.Sorted(slices.Values(m.Request.Agents))) {
		packed, err := m.Agent(arch)
		if err != nil {
			return err
		}
		digest := plan.Digest(packed)
		name := digest + plan.PackedSuffix
		m.agents = append(m.agents, Asset{Name: name, SHA256: digest, Size: int64(len(packed)), Agent: arch})
		m.agentObjects = append(m.agentObjects, build.ObjectOf(name, packed))
		*map[string]*plan.Download{"amd64": &agent.AMD64, "arm64": &agent.ARM64}[arch] = plan.Download{
			URL: plan.Concat(place.plan(), plan.Value{Text: "/" + name}), SHA256: plan.Value{Text: digest},
		}
	}
	return nil
}
