package plan

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// versionOne has the fields that the first release reads. It never changes.
var versionOne = strings.Fields(`
	Plan.version Plan.signal Plan.env Plan.secrets Plan.steps Plan.checks Plan.report Plan.proxy Plan.agent Plan.node Plan.allow Plan.sources
	Signal.stack Signal.resource Signal.discover Signal.handle Signal.lifecycle_hook Signal.mark_unhealthy Signal.timeout
	Secret.secretsmanager Secret.ssm Secret.key Secret.version
	Step.name Step.run Step.script Step.url Step.sha256 Step.needs Step.timeout Step.retries Step.user Step.env Step.secrets Step.reboot
	Check.unit Check.http Check.tcp Check.command Check.node_ready Check.node_registered Check.timeout
	Report.s3 Report.log_group Report.log_tail Proxy.https Proxy.http Proxy.no_proxy
	Agent. Agent.amd64 Agent.arm64 Download.url Download.sha256`)

// unversioned lists the newer fields that name no format up to newest, or are written even when unused.
func unversioned(t reflect.Type, newest int) (names []string) {
	switch kind := t.Kind(); {
	case kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map:
		return unversioned(t.Elem(), newest)
	case kind != reflect.Struct || t == reflect.TypeFor[Value]():
		return nil
	}
	for field := range t.Fields() {
		key, omission, _ := strings.Cut(field.Tag.Get("json"), ",")
		since, _ := strconv.Atoi(field.Tag.Get("since"))
		switch name := t.Name() + "." + key; {
		case key == "-": // It is never written.
		case since == 0 && slices.Contains(versionOne, name):
			names = append(names, unversioned(field.Type, newest)...)
		case since < 2 || since > newest || omission == "" || slices.Contains(versionOne, name):
			names = append(names, name)
		}
	}
	return names
}

func TestEveryFieldHasAVersion(t *testing.T) {
	if names := unversioned(reflect.TypeFor[Plan](), Version); names != nil {
		t.Errorf(`old agents refuse %v: tag each with omitzero and since:"N", and raise Version to N`, names)
	}
	type grown struct {
		Tagged   bool `json:"tagged,omitzero" since:"2"`
		Untagged bool `json:"untagged,omitzero"`
		Always   bool `json:"always" since:"2"`
		Early    bool `json:"early,omitzero" since:"3"`
	}
	if got := unversioned(reflect.TypeFor[grown](), 2); !slices.Equal(got, []string{"grown.untagged", "grown.always", "grown.early"}) {
		t.Errorf("the check finds %v", got)
	}
}

func TestANewerFieldRaisesTheVersion(t *testing.T) {
	type step struct {
		Step
		Assets []string `json:"assets,omitempty" since:"2"`
	}
	type future struct {
		Plan
		Steps []step           `json:"steps,omitempty"`
		Named map[string]*step `json:"named,omitempty"`
		Watch bool             `json:"watch,omitzero" since:"3"`
	}
	for encoded, want := range map[string]int{
		`{"env": {"A": "b"}, "steps": [{"name": "a"}]}`:  1,
		`{"steps": [{"assets": []}], "watch": false}`:    1,
		`{"steps": [{"name": "a"}, {"assets": ["x"]}]}`:  2,
		`{"named": {"a": {"assets": ["x"]}, "b": null}}`: 2,
		`{"steps": [{"assets": ["x"]}], "watch": true}`:  3,
	} {
		var p future
		if err := decode([]byte(encoded), want, &p); err != nil || lowestVersion(reflect.ValueOf(p)) != want {
			t.Errorf("%s: version %d, want %d: %v", encoded, lowestVersion(reflect.ValueOf(p)), want, err)
		}
		if decode([]byte(encoded), want-1, &future{}) == nil {
			t.Errorf("%s passes for version %d", encoded, want-1)
		}
	}
}
