package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/instance/journal"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
)

func TestTheAgentLearnsOfACallThatSentNothing(t *testing.T) {
	const (
		to      = " --stack web --resource Group"
		botched = "cfn-signal -e" + to
	)
	t.Cleanup(func() { agentRoot = "/" })
	for calls, want := range map[string]string{
		botched:                                     "cfn-signal: invalid argument",
		"cfn-signal --stack web":                    "no WaitConditionHandle",
		"cfn-signal --access-key a" + to:            "go together",
		"cfn-signal -e https://h/?Signature=secret": "not an integer",
		"liftoff signal -e" + to:                    "liftoff signal: invalid argument",
		"liftoff signal --access-key a" + to:        "go together",
		"liftoff signal -e 0":                       "pass --stack",
		"liftoff exec" + to:                         "name a command",
		"liftoff exec --stak web -- true":           "unknown flag",
		botched + "; cfn-signal --help":             "invalid argument",
		botched + "; cfn-signal" + to + "2":         "invalid argument",

		botched + "; cfn-signal" + to:                           "",
		botched + "; liftoff signal" + to:                       "",
		botched + "; cfn-signal" + to + " --id late":            "",
		"cfn-signal --help; liftoff signal -h; liftoff exec -h": "",
		"cfn-signal --version; liftoff signal --version":        "",
		"liftoff exec" + to + " -- false":                       "",
	} {
		t.Run(calls, func(t *testing.T) {
			var s setup
			if strings.HasSuffix(calls, "--id late") {
				s.stack.Status = fakeaws.CreateComplete
			}
			w := s.start(t)
			w.setenv()
			agentRoot = t.TempDir()
			if err := os.MkdirAll(filepath.Join(agentRoot, journal.RunDir), 0o755); err != nil {
				t.Fatal(err)
			}
			for call := range strings.SplitSeq(calls, ";") {
				if args := strings.Fields(call); args[1] == "exec" {
					Main(args) // It waits for a process, which no fake clock can.
				} else {
					w.runSkippingPauses(args[0], args[1:]...)
				}
			}
			got, err := os.ReadFile(filepath.Join(agentRoot, journal.UnsentSignal))
			if (err != nil) != (want == "") || !strings.Contains(string(got), want) || strings.Contains(string(got), "secret\"") {
				t.Errorf("the agent reads %q, %v; want %q", got, err, want)
			}
		})
	}
}
