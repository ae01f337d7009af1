package compose_test

import (
	"bytes"
	"os"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/liftoff/liftoff/compose"
	"github.com/liftoff/liftoff/internal/format/ccdoc"
	"github.com/liftoff/liftoff/internal/format/plan"
)

const signals = "signal: {stack: web, resource: Group}\n"

var (
	digest = strings.Repeat("ab", 32)
	inputs = fstest.MapFS{
		"a.yaml":    {Data: []byte("#cloud-config\nbootcmd: [b]\nruncmd: [a1, a2]")},
		"b.yaml":    {Data: []byte("#cloud-config\nruncmd: [b1, [b, 2]]")},
		"signal.sh": {Data: []byte("#!/bin/sh\n\n# cfn-signal\ncfn-signal -e 0\n")},
	}
)

func mustBuildSpec(t *testing.T, body string) []byte {
	t.Helper()
	built, findings := compose.Spec(specFile(body), inputs, compose.Options{})
	if len(findings) > 0 {
		t.Fatal(findings)
	}
	return built
}

func TestEveryKeyReachesThePlan(t *testing.T) {
	text := func(s string) plan.Value { return plan.Value{Text: s} }
	from := func(url string) plan.Download { return plan.Download{URL: text(url), SHA256: text(digest)} }
	spec := strings.ReplaceAll(`secrets:
  DB: {secretsmanager: prod/db, key: password}
  KEY: {ssm: /prod/api-key, version: 3}
steps:
  - {name: app, url: "https://example.com/app.sh", sha256: SUM, retries: 3, reboot: true}
  - {name: migrate, run: x, timeout: 5m, secrets: [DB, KEY], user: app, env: {A: 1}, needs: []}
  - {name: warm, run: y, needs: [app]}
checks: [{unit: nginx.service}, {http: "http://127.0.0.1/healthz"}, {tcp: "127.0.0.1:80", timeout: 1m}, {command: z}]
signal: {handle: "https://example.com/h", lifecycle_hook: launching, discover: true, mark_unhealthy: true, timeout: 15m}
report: {s3: "s3://reports/web", log_group: /boot/web, log_tail: false}
proxy: {https: "http://proxy.internal:3128", no_proxy: [.internal]}
agent: {url: "https://example.com/liftoff", sha256: SUM, arm64: {url: "s3://tools/liftoff", sha256: SUM}}
allow: [module-warning]
`, "SUM", digest)
	want := plan.Plan{
		Version: 1,
		Secrets: map[string]plan.Secret{"DB": {SecretsManager: text("prod/db"), Key: "password"}, "KEY": {SSM: text("/prod/api-key"), Version: text("3")}},
		Steps: []plan.Step{
			{Name: "app", URL: text("https://example.com/app.sh"), SHA256: text(digest), Retries: 3, Reboot: true},
			{Name: "migrate", Run: "x", Timeout: plan.Duration(5 * time.Minute), Secrets: []string{"DB", "KEY"}, User: "app", Env: map[string]plan.Value{"A": text("1")}, Needs: []string{}},
			{Name: "warm", Run: "y", Needs: []string{"app"}},
		},
		Checks: []plan.Check{{Unit: "nginx.service"}, {HTTP: text("http://127.0.0.1/healthz")}, {TCP: text("127.0.0.1:80"), Timeout: plan.Duration(time.Minute)}, {Command: "z"}},
		Signal: plan.Signal{Handle: text("https://example.com/h"), LifecycleHook: text("launching"), Discover: true, MarkUnhealthy: true, Timeout: plan.Duration(15 * time.Minute)},
		Report: plan.Report{S3: text("s3://reports/web"), LogGroup: text("/boot/web"), LogTail: new(false)},
		Proxy:  plan.Proxy{HTTPS: text("http://proxy.internal:3128"), NoProxy: []plan.Value{text(".internal")}},
		Agent:  plan.Agent{Download: from("https://example.com/liftoff"), ARM64: from("s3://tools/liftoff")},
		Allow:  []string{"module-warning"},
	}
	built := mustBuildSpec(t, spec)
	if got := onlyPlan(t, built); !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
	if again := mustBuild(t, string(built)); !bytes.Equal(again, built) {
		t.Errorf("building it again gives:\n%s", again)
	}
	if bytes.Equal(built, mustBuildSpec(t, strings.Replace(spec, "version: 3", "version: 4", 1))) {
		t.Error("a secret's version changes no byte")
	}
	moved, findings := build(compose.Options{AgentURL: "s3://new/liftoff", AgentSHA256: digest}, string(built))
	if moved == nil || onlyPlan(t, moved).Agent != (plan.Agent{Download: from("s3://new/liftoff")}) {
		t.Errorf("another agent gives %s%s", findings, moved)
	}
}

func TestPlanErrorsPointAtTheUsersLine(t *testing.T) {
	for body, want := range map[string]string{
		"steps:\n- {name: a, run: x}\n- name: b\n  run: x\n  needs: [c]\n- {name: c, run: x}": "spec.yaml:6:3: error: these steps wait for each other: b -> c -> b",
		signals + "parts: [signal.sh]":                                                       "signal.sh:4: error: this sends a signal",
		"steps: [{name: a, file: signal.sh}]":                                                "signal.sh:4: error: this sends a signal",
		"steps:\n- name: a\n  run: |\n    true\n    liftoff signal":                          "spec.yaml:6: error: this sends a signal",
		signals + "parts:\n- content: |\n    #cloud-config\n    runcmd:\n    - [cfn-signal]": "spec.yaml:7: error: this sends a signal",
	} {
		if built, findings := compose.Spec(specFile(body), inputs, compose.Options{}); built != nil || !strings.Contains(findings.String(), want) {
			t.Errorf("%s gave\n%swant %s", body, findings, want)
		}
	}
	mustBuildSpec(t, "parts: [signal.sh]")
	mustBuildSpec(t, signals+"parts: [signal.sh]\nallow: [self-signal]")
}

func TestWhenCommandsAreStrict(t *testing.T) {
	for keys, want := range map[string]bool{"": false, "env: {A: b}": false, signals: true, signals + "strict: false": false, "strict: true": true} {
		built := mustBuildSpec(t, "parts: [a.yaml, b.yaml]\nallow: [unchecked-command]\n"+keys)
		parts := mustRead(t, built)
		config, _ := ccdoc.Parse(ccdoc.Source{Text: parts[len(parts)-1].Body})
		command, _ := config.Command("runcmd", 4)
		if config.IsStrict() != want || want && command != (ccdoc.Command{Origin: "b.yaml", Number: 2, Text: "b 2"}) {
			t.Errorf("%q: the last command is %+v in\n%s", keys, command, built)
		}
		if again := mustBuild(t, string(built)); !bytes.Equal(again, built) {
			t.Errorf("%q: building it again gives:\n%s", keys, again)
		}
	}
}

func TestStrictBytesDoNotChange(t *testing.T) {
	const golden = "testdata/strict.golden"
	got := mustRead(t, mustBuildSpec(t, signals+"parts: [a.yaml, b.yaml]\nagent: {url: 's3://a/b', sha256: "+digest+"}"))[1].Body
	if *update {
		if err := os.WriteFile(golden, got, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if string(got) != readFile(t, golden) {
		t.Errorf("it changed:\n%s", got)
	}
}
