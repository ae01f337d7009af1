//go:build linux

package cloudinit

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/mime"
)

// judgeInput reads the user data that cloud-init was given, once it has stored it.
// That the file exists is not enough: each boot writes it anew, in place.
func (w *Watcher) judgeInput() []report.Finding {
	if w.judgedInput || (!w.ownHistory().thisBoot.consuming && !w.status.hasFinished(networkStage)) {
		return nil
	}
	given, unread := w.Host.ReadFile(w.ownDir() + "/user-data.txt")
	if unread != nil && len(w.status.stages[networkStage].Errors) > 0 {
		// The stage's own error says more.
		return nil
	}
	w.judgedInput = true
	// The EC2 datasource may undo a layer of base64, so its copy need not be equal.
	fromElsewhere := w.status.datasource != "" && !strings.Contains(w.status.datasource, "Ec2")
	switch differs := !bytes.Equal(given, w.UserData); {
	case InstanceID(w.Host) == FallbackID && w.Judged:
		// The user data may have blocked IMDS.
		return []report.Finding{note("cloud-init could not reach its datasource after the reboot, and used the fallback")}
	case InstanceID(w.Host) == FallbackID:
		return []report.Finding{{Rule: rule.UserDataUnread.ID,
			Summary: "cloud-init could not reach its datasource and used the fallback, which has no user data and no SSH key"}}
	case differs && w.finishedEarlier():
		// An edit since the first boot changes nothing.
		given = w.UserData
	case unread != nil && w.ownHistory().thisBoot.consuming:
		// It was stored, and user data has since removed or hidden it.
		given = w.UserData
	case differs && len(w.UserData) > 0 && (len(given) == 0 || fromElsewhere):
		if w.judgedInput = w.status.hasFinished(networkStage); !w.judgedInput {
			// The status does not name the datasource yet.
			return nil
		}
		return []report.Finding{{Rule: rule.UserDataUnread.ID,
			Summary: "cloud-init did not read this instance's user data; its datasource is " + cmp.Or(gist(w.status.datasource), "not recorded")}}
	}
	return w.judgeDocument(given)
}

func (w *Watcher) judgeDocument(given []byte) []report.Finding {
	document, err := mime.Read(given)
	if err != nil {
		return []report.Finding{note("the user data was not checked: " + err.Error())}
	}
	found := w.judgeProblems(document, true)
	w.parts, w.hasIncludes = document.Parts, slices.ContainsFunc(document.Parts, userdata.IsInclude)
	incomplete := w.hasIncludes ||
		slices.ContainsFunc(document.Problems, func(p mime.Problem) bool { return p.Rule == mime.RuleInvalidYAML })
	if incomplete {
		processed := w.readProcessed()
		found, w.parts = append(found, w.judgeProblems(processed, false)...), processed.Parts
	}
	return append(found, w.judgeConfigs(!incomplete)...)
}

// readProcessed reads cloud-init's own list of the parts, in which includes are
// fetched and archives opened. It is encoded anew, so only what it shows of types
// and names can be held against the user.
func (w *Watcher) readProcessed() mime.Document {
	data, _ := w.Host.ReadFile(w.ownDir() + "/user-data.txt.i")
	document, _ := mime.Read(data) // Past its limits there is only less to check.
	document.Problems = slices.DeleteFunc(document.Problems, func(p mime.Problem) bool {
		return !slices.Contains([]string{mime.RuleNoMarker, mime.RuleMisspeltType, mime.RuleForeignPart, mime.RuleDuplicateName}, p.Rule)
	})
	return document
}

// judgeProblems takes asWritten to mean that lines are lines of the user data.
func (w *Watcher) judgeProblems(document mime.Document, asWritten bool) []report.Finding {
	var found []report.Finding
	for _, problem := range document.Problems {
		if problem.File = "user data"; !asWritten {
			problem.Line = 0
		}
		switch {
		case problem.Rule == mime.RuleInvalidYAML && !w.loggedUnloadableYAML():
			// PyYAML accepts some of what our parser does not.
			continue
		case problem.Part >= 0 && userdata.AsksForNothing(document.Parts[problem.Part]):
			problem.Severity, problem.Message, problem.Hint = diag.Note, "the part is empty, or only comments", ""
		}
		if !asWritten && problem.Part >= 0 {
			problem.File = document.Parts[problem.Part].Name
		}
		w.problems = append(w.problems, problem)
		found = append(found, fromDiag(problem.Finding))
	}
	return found
}

// fromDiag fails the boot only for an error. Whether a warning comes true is
// for cloud-init's log to say.
func fromDiag(f diag.Finding) report.Finding {
	summary := f.File + ": " + f.Message
	if f.Line > 0 {
		summary = fmt.Sprintf("%s, line %d: %s", f.File, f.Line, f.Message)
	}
	// Other hints with quotes in them repeat the user's text.
	if f.Severity == diag.Error && (strings.HasPrefix(f.Hint, "did you mean") || f.Hint != "" && !strings.Contains(f.Hint, `"`)) {
		summary += " (" + f.Hint + ")"
	}
	return report.Finding{Rule: f.Rule, Summary: summary, Harmless: f.Severity != diag.Error}
}

// FromDiags makes each error a cause of FAILURE, and the rest notes.
func FromDiags(findings diag.Findings) []report.Finding {
	var found []report.Finding
	for _, finding := range findings {
		found = append(found, fromDiag(finding))
	}
	return found
}
