//go:build linux

package agent

import (
	"bytes"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/selfsignal"
	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/instance/install"
	"github.com/liftoff/liftoff/internal/instance/journal"
	"github.com/liftoff/liftoff/mime"
)

// awsSignalLog is where AWS's own cfn-signal notes each signal to a stack.
const awsSignalLog = "/var/log/cfn-init.log"

// ownSignalFindings is what the scripts' own signals say against the boot. It believes
// a script that has signalled FAILURE, or botched its signal, and then exited 0.
func ownSignalFindings(h host.Host, instance string) (findings []report.Finding) {
	if why, err := h.ReadFile(journal.UnsentSignal); err == nil {
		findings = append(findings, report.Finding{Rule: rule.SignalNotSent.ID, LastOutput: string(why), LogTail: []string{string(why)},
			Summary: "a script called cfn-signal, liftoff signal or liftoff exec, which ended without sending a signal"})
	}
	// The id keeps out the lines of an image's builder.
	log, _ := h.ReadFile(awsSignalLog)
	if h.Exists(journal.SentFailure) || bytes.Contains(log, []byte("with unique ID "+instance+" and status FAILURE")) {
		findings = append(findings, report.Finding{Rule: rule.FailureSignalled.ID,
			Summary: "a script signalled FAILURE itself, with cfn-signal, liftoff signal or liftoff exec"})
	}
	return findings
}

// makeWayForScripts removes the links of liftoff's that would make a
// script fail with "File exists". After the first start, a link may be the script's.
func (a *agent) makeWayForScripts(parts []mime.Part) {
	if !a.host.IsLive() || a.journal.Report.Verdict != report.Pending || a.journal.Boot > 1 || a.restarted {
		return
	}
	for _, name := range selfsignal.Makes(parts) {
		freed, err := install.MakeWay(a.host, name)
		if freed {
			a.journal.Note("liftoff removed its own " + name + ", since the user data makes that")
		}
		// Or the script's link would lead nowhere, in place of one that worked.
		if freed && selfsignal.LinksToUninstalled(parts) {
			err = install.StandInForPip(a.host)
		}
		if err != nil {
			a.log.Warn("cannot make way for the user data", "path", name, "cause", err)
		}
	}
}
