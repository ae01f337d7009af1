package boot

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/instance/journal"
	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

func TestIncludedPlanIsFollowed(t *testing.T) {
	const steps = "steps: [{name: a, reboot: true, run: echo a >>/srv/ran}, {name: b, run: echo b >>/srv/ran; exit 7}]\n"
	including := func(t *testing.T, spec string) launch {
		return launch{userData: []byte("#include\nhttp://127.0.0.1:8171/plan\n"), guest: container.Config{
			Handlers: map[int]http.Handler{8171: serving(buildSpec(t, signalsWeb+spec)), mirrorPort: serving(agentBytes(t))},
		}}
	}
	t.Run("by a baked agent, through a reboot", func(t *testing.T) {
		m := including(t, steps).boot(t, onOne(t))
		m.wantVerdict(report.Failure, "step b")
		m.wantFile("/srv/ran", "a\nb\n")
	})
	t.Run("by a downloaded agent", func(t *testing.T) {
		l := including(t, "steps: [{name: a, run: echo a >/srv/ran}]\nagent: "+agentFrom(mirrorURL, agentBytes(t)))
		l.noAgent = true
		m := l.boot(t, onOne(t))
		m.wantVerdict(report.Success)
		m.wantFile("/srv/ran", "a\n")
		m.sh("grep -x '[0-9][0-9]*' " + journal.DownloadSeconds)
	})
	t.Run("to report broken defaults", func(t *testing.T) {
		l := including(t, steps)
		l.defaults = "chekcs: []"
		l.boot(t, onOne(t)).wantVerdict(report.Failure, "agent.yaml")
	})
}

func TestPlanGivenToAnOldInstanceDoesNothing(t *testing.T) {
	m := launch{noAgent: true, userData: []byte("#!/bin/sh\ntrue\n")}.boot(t, onOne(t))
	ctx := guesttest.Context(t)
	m.must(m.WaitCloudInit(ctx))
	built := buildSpec(t, signalsWeb+`parts: [{content: "#cloud-config\nbootcmd: ['false', touch /srv/edited]"}]`)
	m.Instance().SetUserData(built)
	m.restart()
	m.must(m.WaitCloudInit(ctx))
	m.wantFile("/srv/edited", "")
	if signals := m.stack.Signals(); len(signals) > 0 {
		t.Errorf("the stack got %+v", signals)
	}
}

func TestFailureThatAScriptSignalsIsTheVerdict(t *testing.T) {
	// Each call's evidence is checked, and the last one's is left for the agent.
	m := launch{
		instance: fakeaws.InstanceConfig{Role: mayDoAll, Group: &fakeaws.Group{Name: "web-asg", Hook: "launching"}},
		defaults: "signal: {lifecycle_hook: launching}",
		userData: []byte(`#!/bin/sh
to="--stack web --resource WebGroup"
liftoff signal -e 1 $to; rm ` + journal.SentFailure + ` && echo signal >>/srv/told
liftoff exec $to -- false; rm ` + journal.SentFailure + ` && echo exec >>/srv/told
false; cfn-signal -e $? $to
exit 0
`)}.boot(t, onOne(t))
	if r, hook := m.status(), fmt.Sprint(m.Instance().Lifecycle().Results); r.Rule != "failure-signalled" || hook != "[ABANDON]" {
		t.Errorf("the hook got %s after\n%s", hook, r.Text())
	}
	m.wantFile("/srv/told", "signal\nexec\n")

	if policy := m.sh("systemctl show -p OOMPolicy --value liftoff"); policy != "continue" {
		t.Errorf("OOMPolicy is %s", policy)
	}
	m.sh(`perl -e 'do "/etc/needrestart/conf.d/liftoff.conf"; exit !grep { "liftoff.service" =~ $_ && !$nrconf{override_rc}{$_} } keys %{$nrconf{override_rc}}'`)
}

func TestDownloadEndsAtTheDeadline(t *testing.T) {
	guest := bareGuest(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	m := launch{noAgent: true, guest: guest,
		userData: buildSpec(t, "signal: {stack: web, resource: WebGroup, timeout: 3s}\nagent: "+agentFrom(mirrorURL, nil))}.boot(t, onOne(t))
	m.wantBoothookFailure("cannot download the liftoff agent: curl: (28)")
	if tries := m.sh("grep -c connect-timeout /srv/curl"); tries != "1" {
		t.Errorf("it tried %s times", tries)
	}
}
