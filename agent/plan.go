//go:build linux

package agent

import (
	"bytes"
	"errors"

	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/selfsignal"
	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/internal/format/verdict"
	"github.com/liftoff/liftoff/internal/instance/journal"
	"github.com/liftoff/liftoff/internal/instance/settings"
	"github.com/liftoff/liftoff/mime"
)

// userData is what the agent learns from the user data beside the plan.
type userData struct {
	// needsCloudInit is whether any part but the plan asks for something.
	needsCloudInit bool
	// hasNodeConfig is whether a part is for nodeadm.
	hasNodeConfig bool
	// namesStack is whether the stack comes from the plan, not from the image.
	namesStack bool
	// signalsItself is whether there is no plan, and a script may send SUCCESS.
	signalsItself bool
	// boothook is the one that carries the plan.
	boothook []byte
	// plans counts those that are known. mayIncludePlan is whether there is none
	// yet, and an #include could bring one.
	plans          int
	mayIncludePlan bool
}

// errNewPlan ends the work so that it can begin again under an included plan, or
// under the whole of one that was a stub.
var errNewPlan = errors.New("the user data includes a plan")

// takePlan makes the clients even for a plan that cannot be read, so that its
// error can be signalled.
func (a *agent) takePlan() (unreadable error) {
	unreadable = guarded(a.log, a.loadPlan)
	a.connect()
	return unreadable
}

// loadPlan joins the plan in the user data to the image's defaults. It keeps all
// that can be read even when it fails, so that the failure can be signalled.
func (a *agent) loadPlan() error {
	defaults, badDefaults := settings.Defaults(a.host)
	// The defaults say whom to tell even if reading the user data panics.
	a.plan = a.plan.WithDefaults(defaults)
	found, badPlan := a.readUserData()
	a.plan, a.userData.namesStack = found.WithDefaults(defaults), found.Signal.Stack.IsSet()
	if badPlan != nil {
		return verdict.Failf(rule.PlanUnreadable, "%v", badPlan)
	}
	return badDefaults
}

func (a *agent) readUserData() (found plan.Plan, err error) {
	document, unreadable := mime.Read(a.journal.UserData)
	a.userData.needsCloudInit = unreadable != nil || len(document.Parts) == 0 && len(document.Problems) > 0
	includes := false
	for _, part := range document.Parts {
		a.userData.hasNodeConfig = a.userData.hasNodeConfig || part.Type == mime.TypeNodeConfig
		includes = includes || userdata.IsInclude(part)
		a.userData.needsCloudInit = a.userData.needsCloudInit || !userdata.IsPlan(part) && isForCloudInit(part)
	}
	plans := a.journal.Plans
	if plans == nil {
		plans = settings.PlansIn(document.Parts)
	}
	a.userData.plans, a.userData.mayIncludePlan = len(plans), includes && len(plans) == 0
	a.userData.signalsItself = len(plans) == 0 && (selfsignal.MayTellStack(document.Parts) || a.plan.Signal.Handle.IsSet() && selfsignal.MaySendSuccess(document.Parts))
	a.makeWayForScripts(document.Parts)
	if len(plans) > 0 {
		a.userData.boothook = plans[0]
		found, err = settings.Plan(a.host, plans[0])
	}
	if len(plans) > 1 {
		err = errors.New("the user data holds more than one plan: pass all of it through one liftoff build")
	}
	return found, err
}

// noticePlans keeps the plans that an #include has brought. That is before
// any step, so nothing has been done that they would have done differently.
func (a *agent) noticePlans(expanded []mime.Part) error {
	plans := settings.PlansIn(expanded)
	if len(plans) <= a.userData.plans {
		return nil
	}
	// If this fails so does the next change, which the plan's targets then hear of.
	_ = a.journal.Record(func(j *journal.Journal) { j.Plans = plans })
	return errNewPlan
}

func isForCloudInit(part mime.Part) bool {
	return part.Type != mime.TypeNodeConfig && len(bytes.TrimSpace(part.Body)) > 0
}
