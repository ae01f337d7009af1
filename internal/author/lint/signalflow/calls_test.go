package signalflow_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/lint/signalflow"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

func TestCalls(t *testing.T) {
	line := func(n int) diag.Position { return diag.Position{File: "f", Line: n} }
	resource := func(n int) []signalflow.Call { return []signalflow.Call{{At: line(n), Stack: "s", Resource: "R"}} }
	toHandle := []signalflow.Call{{At: line(2), Handle: "liftoffref0x"}}
	for text, want := range map[string][]signalflow.Call{
		bash + send + " -e $? -r 'a reason' --region r": resource(2),
		bash + cdk: resource(4),
		bash + "N=R\ntrap 'cfn-signal --res=$N --stack \"s\"' EXIT":                        resource(3),
		bash + "liftoff exec --stack s --resource R -- a --resource b":                     resource(2),
		bash + "aws cloudformation signal-resource --stack-name s --logical-resource-id R": resource(2),
		"#cloud-config\nruncmd:\n- a\n- [cfn-signal, --stack, s, --resource, R]":           resource(4),
		"<script>\ncfn-signal.exe -e %errorlevel% --stack s --resource R\n</script>":       resource(2),

		bash + "cfn-signal -e 0 -r done 'liftoffref0x'":              toHandle,
		bash + "liftoff exec liftoffref0x -- a":                      toHandle,
		bash + fmt.Sprintf(handle, "SUCCESS"):                        toHandle,
		bash + `echo '{"UniqueId": 1}' >f; curl -T f "liftoffref0x"`: toHandle,

		bash + "cfn-signal --stack s --resource $(a)":                    {{At: line(2), Stack: "s"}},
		bash + "N=a\nN=b\ncfn-signal --resource $N":                      {{At: line(4)}},
		"#!/usr/bin/python3\nrun(['cfn-signal'])":                        {{At: line(2)}},
		bash + "curl -T f liftoffref0x\naws s3 ls\necho cfn-signal -e 0": nil,
	} {
		if got := signalflow.Calls([]byte(text+"\n"), yamlx.InFile("f")); !slices.Equal(got, want) {
			t.Errorf("%s\ngot %+v, want %+v", text, got, want)
		}
	}
}
