package signalflow

import (
	"bytes"
	"fmt"
	"path"
	"slices"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/selfsignal"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

// CheckOptions reads the options that a script gives to cfn-signal and cfn-init.
// hasAgent says that those are liftoff's, which find the region for themselves.
func CheckOptions(script []byte, locate yamlx.Locator, hasAgent bool) (findings diag.Findings) {
	if !bytes.Contains(script, []byte("cfn-")) {
		return nil
	}
	var regionless []selfsignal.Command
	parts := []mime.Part{{Type: mime.TypeScript, Body: script}}
	for _, call := range append(selfsignal.InitCommands(parts), selfsignal.Commands(parts)...) {
		switch misuse := call.Misuse(); {
		case misuse.Problem != "":
			broken := rule.SignalBadOption
			if misuse.MaySend || call.Guarded || call.Outcome == selfsignal.Failure {
				broken = broken.AsWarning()
			}
			findings = append(findings, broken.At(locate(call.Line, 0), misuse.Fix, "%s", misuse.Problem))
		case !hasAgent && call.LacksRegion():
			regionless = append(regionless, call)
		}
	}
	if len(regionless) == 0 {
		return findings
	}
	first := slices.MinFunc(regionless, func(a, b selfsignal.Command) int { return a.Line - b.Line })
	finding := rule.MissingRegion.At(locate(first.Line, 0), "add --region with the stack's region, which under Fn::Sub is ${AWS::Region}",
		"without --region, AWS's %s looks for the stack in us-east-1, wherever the instance is", path.Base(first.Words[0]))
	if len(regionless) > 1 {
		finding.Message += fmt.Sprintf(" (and %d more in this script)", len(regionless)-1)
	}
	return append(findings, finding)
}

// MentionsAgent reports text that may install the agent, or counts on it being there.
func MentionsAgent(text []byte) bool {
	return bytes.Count(text, []byte("liftoff")) > bytes.Count(text, []byte(ref.Prefix))
}
