package rehearse

import (
	"fmt"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/base/logtail"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
)

const cloudInitOutput = "/var/log/cloud-init-output.log"

// Result is the agent's report, with the verdict that the stack would reach where one waits.
type Result struct {
	report.Report
	StackStatus fakeaws.Status `json:"stack_status"`
	Events      []Event        `json:"events"`
	// Lack is set if the cause is the stand-in's, and not the user data's.
	Lack *Lack `json:"lack,omitempty"`
	// Stubbed has the calls of the boot, and Skipped the steps that were left out.
	Stubbed []Stub   `json:"stubbed,omitempty"`
	Skipped []string `json:"skipped,omitempty"`
	// Update is set if the template was changed after the boot.
	Update *Update `json:"update,omitempty"`
}

// Event is a stack event.
type Event struct {
	Resource string         `json:"resource"`
	Status   fakeaws.Status `json:"status"`
	Reason   string         `json:"reason,omitempty"`
}

func (r *Rehearsal) result(boot report.Report) Result {
	result := Result{Report: boot, StackStatus: r.stack.Status(), Stubbed: r.stubbed(), Skipped: r.config.SkipSteps}
	for _, event := range r.stack.Events() {
		result.Events = append(result.Events, Event{event.LogicalID, event.Status, event.Reason})
	}
	result.Notes = slices.Concat(boot.Notes, r.notes, r.download.notes)

	switch {
	case !r.boothookFailedAt.IsZero() && r.config.Template == nil && !r.plan.Signal.HasTarget():
		// It has nobody to tell, and the stand-in that waits is the rehearsal's own.
	case r.isWaiting():
		result.overrule(rule.NoSignal, "the boot ended and no signal was accepted, so the stack would wait until its timeout and then roll back", r.refusals()...)
	case result.StackStatus != fakeaws.CreateComplete && boot.Verdict != report.Failure:
		result.overrule(rule.FailureSignalled, "the user data signalled FAILURE")
	case boot.Verdict == report.Pending && r.isAnswered():
		result.Verdict, result.Summary, result.Cause = report.Success, "", ""
	case boot.Verdict == report.Pending:
		result.overrule(rule.DeadlinePassed, "the machine went off, or ran out of time, before the agent had a verdict")
	case r.isAnswered() && result.StackStatus == fakeaws.CreateComplete && boot.Verdict == report.Failure:
		result.Verdict, result.Rule, result.Summary, result.Cause = report.Success, "", "", ""
		result.Notes = slices.Insert(result.Notes, 0, "the user data signalled SUCCESS, but the boot is broken: "+boot.Summary)
	}
	if boot.Verdict == report.Pending && r.isAnswered() {
		result.Notes = append(result.Notes, "the user data had not finished when the rehearsal ended, some seconds after its signal")
	}
	if len(result.LogTail) == 0 && (result.Rule == rule.NoSignal.ID || result.Rule == rule.FailureSignalled.ID) {
		result.LogTail = r.scriptOutput()
	}
	r.explainLack(&result, boot)
	result.Notes = slices.Concat(result.Notes, r.remarks(result.Report), r.imds.remarks())
	return result
}

// scriptOutput is for a failure that no script's exit status shows, so that the agent has no tail.
func (r *Rehearsal) scriptOutput() []string {
	const banner = "Cloud-init v. "
	output := sinceFinalStage(r.Guest.LogEnd(cloudInitOutput), r.builderLastLine)
	output += r.Guest.LogEnd("/var/log/liftoff/stages/script-*.log")
	return slices.DeleteFunc(logtail.Lines(output), func(line string) bool { return strings.HasPrefix(line, banner) })
}

// sinceFinalStage cuts off the builder's boots, and this instance's earlier stages.
func sinceFinalStage(output, builderLastLine string) string {
	if _, own, found := strings.Cut(output, builderLastLine); found {
		output = own
	}
	if _, final, found := strings.Cut(output, "running 'modules:final'"); found {
		_, output, _ = strings.Cut(final, "\n")
	}
	return output
}

// overrule keeps what the agent found, as the reason behind the stack's.
func (r *Result) overrule(broken rule.Rule, summary string, details ...string) {
	finding := report.Finding{Rule: broken.ID, Summary: summary, LogTail: r.LogTail}
	if r.Verdict == report.Failure {
		details = append(details, r.Summary)
		_, finding.LastOutput, _ = strings.Cut(r.Cause, "; last output: ")
	}
	if len(details) > 0 {
		finding.Summary += ": " + strings.Join(details, "; ")
	}
	r.Fail(finding)
}

// remarks are on what the rehearsal did, and on what it lacks that an instance has.
func (r *Rehearsal) remarks(boot report.Report) (notes []string) {
	if r.config.Template != nil && r.waiter == "" {
		notes = append(notes, "nothing in the template waits for a signal, so the stack completes however the boot ends")
	}
	if r.config.Template != nil {
		notes = slices.Concat(notes, standInRemark(r.config.Template.Unknown), r.config.Template.Notes)
	}
	if notes = append(notes, r.roleRemarks(boot.Verdict == report.Failure)...); boot.Verdict == report.Failure {
		notes = append(notes, r.missingObjects()...)
	}
	if r.config.Update != nil && boot.Verdict != report.Success {
		notes = append(notes, "the update was not tried, since the boot failed")
	}
	throttled := slices.DeleteFunc(r.cloud.Calls(), func(call fakeaws.Call) bool { return call.Fault != fakeaws.Throttle })
	if r.config.Throttle > 0 {
		notes = append(notes, fmt.Sprintf("calls that CloudFormation throttled: %d", len(throttled)))
	}
	if r.hold != nil {
		notes = append(notes, "step "+r.stepToInterrupt()+" never started, so nothing was interrupted")
	}
	output := strings.ToLower(boot.Summary + strings.Join(boot.LogTail, "\n"))
	mentions := func(word string) bool { return strings.Contains(output, word) }
	blamed := strings.Contains(boot.Summary+strings.Join(boot.Notes, "\n"), lackWords)
	if !blamed && !r.config.Online && r.boothookFailedAt.IsZero() && slices.ContainsFunc([]string{"resolv", "unreachable", "download", "package", "#include"}, mentions) {
		notes = append(notes, "the guest has no network; --online gives it one")
	}
	if slices.ContainsFunc([]string{"sysctl", "modprobe", "swapon", "/proc/sys", "/dev/xvd", "/dev/nvme"}, mentions) {
		notes = append(notes, "the guest is a container: it has no disks to attach, and cannot change the kernel")
	}
	if r.callsCFNInit && r.config.Template == nil {
		notes = append(notes, "only a template has metadata for cfn-init to fetch, so rehearse the template that holds this user data")
	}
	return notes
}

func standInRemark(unknown []string) []string {
	if len(unknown) == 0 {
		return nil
	}
	return []string{"stand-in words took the place of " + strings.Join(unknown, ", ") + "; --set gives them values"}
}
