package plan

import (
	"reflect"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/format/yamlx"
)

func TestBareChecksSurviveTheBoothook(t *testing.T) {
	var defaults Defaults
	_, findings := yamlx.Decode("agent.yaml", []byte("checks: [node_ready, node_registered, {node_ready: true, timeout: 1ns}]"), &defaults)
	body, _ := Plan{Version: 1, Checks: defaults.Checks}.Boothook()
	p, err := FromBoothook(body)
	want := []Check{{NodeReady: true}, {NodeRegistered: true}, {NodeReady: true, Timeout: 1}}
	if len(findings) > 0 || err != nil || !reflect.DeepEqual(p.Checks, want) {
		t.Errorf("got %+v, %v, %v", p.Checks, findings, err)
	}
	if _, err := FromBoothook([]byte(strings.Replace(string(body), `"timeout"`, `"later"`, 1))); err == nil {
		t.Error("an unknown key in a check was ignored")
	}
}

func TestBadNodeChecksAreRefused(t *testing.T) {
	for _, check := range []string{"nodeready", "{node_ready: false}", "{node_ready: true, unit: a}"} {
		var defaults Defaults
		if _, findings := yamlx.Decode("agent.yaml", []byte("checks: ["+check+"]"), &defaults); len(findings)+len(defaults.Validate()) == 0 {
			t.Errorf("%s was accepted", check)
		}
	}
}
