//go:build linux

package agent

import (
	"context"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/instance/journal"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
)

// frozenUnits is a systemd in which nothing moves, and whose multi-user.target never comes.
type frozenUnits struct {
	host.Systemd
	units map[string]host.Health
}

func (f frozenUnits) Health(_ context.Context, unit string) (host.Health, error) {
	health, exists := f.units[unit]
	health.Exists = exists
	return health, nil
}

func (f frozenUnits) Activity(_ context.Context, unit string) (host.Activity, error) {
	return host.Activity{State: f.units[unit].State, Queued: unit == "multi-user.target"}, nil
}

// clusterWithSlowNode gives the kubeconfig of a server whose Node is absent at first.
// Package kube has the tests against a real one.
func clusterWithSlowNode(t *testing.T, scheme string) []byte {
	t.Helper()
	var asked atomic.Int32
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if asked.Add(1) <= 2 || r.URL.Path != "/api/v1/nodes/own" || r.Header.Get("Authorization") != "Bearer secret" {
			http.Error(w, `{"reason": "NotFound"}`, http.StatusNotFound)
			return
		}
		fmt.Fprint(w, `{"kind": "Node", "metadata": {"name": "own"}, "status": {"conditions": [{"type": "Ready", "status": "True"}]}}`)
	}))
	t.Cleanup(func() {
		if server.Close(); scheme == "https" && asked.Load() < 4 {
			t.Errorf("the agent gave its verdict after %d requests", asked.Load())
		}
	})
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	return fmt.Appendf(nil, `current-context: a
contexts: [{name: a, context: {cluster: a, user: a}}]
users: [{name: a, user: {token: secret}}]
clusters: [{name: a, cluster: {server: "%s://%s", certificate-authority-data: %s}}]
`, scheme, server.Listener.Addr(), base64.StdEncoding.EncodeToString(authority))
}

func TestNodeVerdicts(t *testing.T) {
	type units = map[string]host.Health
	done, failed, starting := host.Health{State: "inactive", Completed: true}, host.Health{State: "failed"}, host.Health{State: "activating"}
	up := host.Health{State: "active", SubState: "running", ActiveFor: time.Minute}
	for name, c := range map[string]struct {
		units             units
		plan              plan.Plan
		inCloudInit, held bool
		// server is the scheme by which the kubelet's kubeconfig, if any, names a cluster whose node is Ready.
		server      string
		rule, words string
	}{
		"joined":          {units: units{nodeadmRun: done, kubelet: up}},
		"no nodeadm":      {words: "has no nodeadm-run"},
		"run failed":      {units: units{nodeadmRun: failed}, rule: rule.NodeadmFailed.ID, words: "nodeadm-run.service failed"},
		"allowed":         {units: units{nodeadmRun: failed}, plan: plan.Plan{Allow: []string{rule.NodeadmFailed.ID}}, words: "allowed: nodeadm-run"},
		"run dropped":     {units: units{nodeadmRun: {State: "inactive"}, kubelet: up}, rule: rule.NodeadmFailed.ID, words: "ordering cycle"},
		"run hangs":       {units: units{nodeadmRun: starting, kubelet: up}, rule: rule.DeadlinePassed.ID, words: "nodeadm-run.service was still starting"},
		"config hangs":    {units: units{nodeadmConfig: starting, nodeadmRun: {}}, inCloudInit: true, held: true, rule: rule.DeadlinePassed.ID, words: "nodeadm-config.service was running"},
		"kubelet gave up": {units: units{nodeadmRun: done, kubelet: failed}, rule: rule.KubeletFailed.ID, words: "kubelet.service failed"},
		"step failed":     {units: units{nodeadmRun: starting}, plan: plan.Plan{Steps: []plan.Step{{Name: "a", Run: "false"}}}, held: true, rule: rule.StepFailed.ID, words: "kept out"},
		"ready":           {units: units{nodeadmRun: done, kubelet: up}, plan: plan.Plan{Checks: []plan.Check{{NodeReady: true}, {NodeRegistered: true}}}, server: "https"},
		"cannot be ready": {units: units{nodeadmRun: done, kubelet: up}, plan: plan.Plan{Checks: []plan.Check{{NodeReady: true}}}, server: "ftp", rule: rule.CheckFailed.ID, words: "node_ready cannot hold"},
		"never ready":     {units: units{nodeadmRun: done, kubelet: up}, plan: plan.Plan{Checks: []plan.Check{{NodeReady: true, Timeout: 1}}}, rule: rule.CheckFailed.ID, words: "node_ready"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			must := func(err error) {
				t.Helper()
				if err != nil {
					t.Fatal(err)
				}
			}
			c.plan.Version, c.plan.Node, c.plan.Signal.Timeout = 1, true, plan.Duration(time.Minute)
			if c.rule == rule.DeadlinePassed.ID {
				c.plan.Signal.Timeout = plan.Duration(time.Second)
			}
			boothook, err := c.plan.Boothook()
			must(err)
			instance := fakeaws.New(fakeaws.Config{}).Launch(fakeaws.InstanceConfig{UserData: append([]byte("#cloud-boothook\n"), boothook...)})
			server := httptest.NewServer(instance)
			defer server.Close()

			h, err := host.At(t.TempDir())
			must(err)
			h.Systemd = frozenUnits{h.Systemd, c.units}
			own, other := journal.GateFile(instance.ID()), journal.GateFile("i-other")
			must(h.WriteFile(own, nil, 0o644))
			must(h.WriteFile(other, nil, 0o644))
			if c.inCloudInit {
				must(h.WriteFile("/run/cloud-init/enabled", nil, 0o644))
			}
			if c.server != "" {
				must(h.WriteFile("/proc/sys/kernel/hostname", []byte("own\n"), 0o644))
				must(h.WriteFile("/var/lib/kubelet/kubeconfig", clusterWithSlowNode(t, c.server), 0o600))
			}
			a := newAgent(h, Options{MetadataEndpoint: server.URL, Endpoint: server.URL})
			must(a.run(t.Context()))

			r := a.journal.Report
			if r.Rule != c.rule || (r.Verdict == report.Success) != (c.rule == "") || !strings.Contains(r.Cause+strings.Join(r.Notes, "\n"), c.words) {
				t.Errorf("want rule %q and %q, got\n%s", c.rule, c.words, r.Text())
			}
			if h.Exists(own) != c.held || h.Exists(other) {
				t.Errorf("own gate closed: %t, want %t; the image's: %t", h.Exists(own), c.held, h.Exists(other))
			}
		})
	}
}
