//go:build linux

package agent

import (
	"bytes"
	"errors"
	"io/fs"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/plan"
	"github.com/liftoff/liftoff/internal/selfsignal"
	"github.com/liftoff/liftoff/internal/yamlx"
	"github.com/liftoff/liftoff/mime"
)

const defaultsFile = "/etc/liftoff/agent.yaml"

// userData is what the agent learns from the user data beside the plan.
type userData struct {
	// needsCloudInit is whether any part but the plan asks for something.
	needsCloudInit bool
	// namesStack is whether the stack comes from the plan, not from the image.
	namesStack bool
	// signalsItself is whether there is no plan, and a script sends a signal.
	signalsItself bool
}

// loadPlan joins the plan in the user data to the image's defaults. It keeps all
// that can be read even when it fails, so that the failure can be signalled.
func (a *agent) loadPlan() error {
	defaults, badDefaults := a.readDefaults()
	a.plan = a.plan.WithDefaults(defaults)
	found, badPlan := a.readUserData()
	a.plan, a.userData.namesStack = found.WithDefaults(defaults), found.Signal.Stack.IsSet()
	if badPlan != nil {
		return failf(rulePlan, "%v", badPlan)
	}
	return badDefaults
}

func (a *agent) readUserData() (found plan.Plan, err error) {
	document, unreadable := mime.Read(a.journal.UserData)
	a.userData.needsCloudInit = unreadable != nil || len(document.Parts) == 0 && len(document.Problems) > 0
	plans := 0
	for _, part := range document.Parts {
		if part.Type != mime.TypeBoothook || !plan.IsBoothook(part.Body) {
			a.userData.needsCloudInit = a.userData.needsCloudInit || isForCloudInit(part)
		} else if plans++; plans == 1 {
			found, err = plan.FromBoothook(part.Body)
		}
	}
	a.userData.signalsItself = plans == 0 && len(selfsignal.Calls(document.Parts)) > 0
	if plans > 1 {
		err = errors.New("the user data holds more than one plan: pass all of it through one liftoff build")
	}
	return found, err
}

func isForCloudInit(part mime.Part) bool {
	return part.Type != mime.TypeNodeConfig && len(bytes.TrimSpace(part.Body)) > 0
}

func (a *agent) readDefaults() (plan.Defaults, error) {
	var defaults plan.Defaults
	data, err := a.host.ReadFile(defaultsFile)
	if errors.Is(err, fs.ErrNotExist) {
		return defaults, nil
	} else if err != nil {
		return defaults, failf(ruleDefaults, "%v", err)
	}
	positions, findings := yamlx.Decode(defaultsFile, data, &defaults)
	for _, problem := range defaults.Validate() {
		findings = append(findings, diag.Finding{Severity: diag.Error, Position: positions.At(problem.Path), Message: problem.Message, Hint: problem.Hint})
	}
	for _, finding := range findings {
		if finding.Severity == diag.Error {
			return defaults, failf(ruleDefaults, "%s: %s (%s)", finding.Position, finding.Message, finding.Hint)
		}
	}
	return defaults, nil
}
