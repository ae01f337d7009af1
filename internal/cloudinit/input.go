//go:build linux

package cloudinit

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/report"
	"github.com/liftoff/liftoff/mime"
)

// ownDir is cloud-init's folder for this instance. The instance link is not
// used, as it points at the image's instance until a datasource is found.
func (w *Watcher) ownDir() string { return cloudDir + "/instances/" + InstanceID(w.Host) }

// judgeInput reads the user data that cloud-init was given, once it has stored it.
func (w *Watcher) judgeInput() []report.Finding {
	stored := w.status.Network.Start != 0 && w.Host.Exists(w.ownDir()+"/user-data.txt.i")
	if w.judgedInput || (!stored && w.status.Network.Finished == 0) {
		return nil
	}
	given, unread := w.Host.ReadFile(w.ownDir() + "/user-data.txt")
	if unread != nil && len(w.status.Network.Errors) > 0 {
		// The stage's own error says more.
		return nil
	}
	w.judgedInput = true
	if InstanceID(w.Host) == "iid-datasource-none" {
		return []report.Finding{{Rule: RuleUserDataUnread,
			Summary: "cloud-init could not reach its datasource and used the fallback, which has no user data and no SSH key"}}
	}
	// The EC2 datasource may undo a layer of base64, so its copy need not be equal.
	fromElsewhere := w.status.Datasource != "" && !strings.Contains(w.status.Datasource, "Ec2")
	if len(w.UserData) > 0 && (len(given) == 0 || fromElsewhere && !bytes.Equal(given, w.UserData)) && !w.ownHistory().completedEarlier {
		return []report.Finding{{Rule: RuleUserDataUnread,
			Summary: "cloud-init did not read this instance's user data; its datasource is " + firstLine(w.status.Datasource)}}
	}

	document, err := mime.Read(given)
	if err != nil {
		return []report.Finding{note("the user data was not checked: " + err.Error())}
	}
	w.parts = document.Parts
	var found []report.Finding
	for _, problem := range document.Problems {
		found = append(found, fromDiag(problem.Finding))
	}
	return found
}

// fromDiag fails the boot only for an error. Whether a warning comes true is
// for cloud-init's log to say.
func fromDiag(f diag.Finding) report.Finding {
	summary := "user data: " + f.Message
	if f.Line > 0 {
		summary = fmt.Sprintf("user data, line %d: %s", f.Line, f.Message)
	}
	return report.Finding{Rule: f.Rule, Summary: summary, Harmless: f.Severity != diag.Error}
}
