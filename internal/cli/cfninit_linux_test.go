package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/instance/initrecord"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
)

// noting is a config that adds its name to the file order.
func noting(name string) string {
	return fmt.Sprintf(`"%s": {"commands": {"note": {"command": "printf %[1]s >> order"}}}`, name)
}

func TestCFNInitFetchesWithNoRoleAndNeverSignals(test *testing.T) {
	t := newInitTrial(test)
	cloud, stack, _ := t.onInstance(nil)
	metadata := initOf(noting("config"))
	stack.SetMetadata("Template", metadata)
	t.succeeds(t.run("cfn-init", "-s", "web", "-r", "Template"))
	t.holds("order", "config")
	calls := cloud.CallsTo(fakeaws.CloudFormation)
	if len(calls) != 1 || calls[0].Action != "DescribeStackResource" || calls[0].Method != http.MethodGet || calls[0].Auth != fakeaws.AuthCFNV1 {
		t.Errorf("the calls were %+v", calls)
	}

	t.holds("var/lib/cfn-init/data/metadata.json", metadata)
	t.hasMode("var/lib/cfn-init", 0o700)
	t.hasMode("var/log/cfn-init-cmd.log", 0o600)
	t.mentions("var/log/cfn-wire.log", "action=DescribeStackResource", "status=200")
	log := t.read("var/log/cfn-init.log")
	if !regexp.MustCompile(`^(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,\d{3} \[INFO\] .*\n)+$`).MatchString(log) {
		t.Errorf("the log is\n%s", log)
	}
	t.succeeds(t.run("cfn-init", "--verb", "--st="+stack.ID(), "--res", "Template", "--conf", "default"))
	t.mentions("var/log/cfn-init.log", "[DEBUG] ", "Command note succeeded", "Build complete")
	t.holds("order", "configconfig")
}

func TestCFNInitTakesCredentialsAndAnEndpoint(test *testing.T) {
	t := newInitTrial(test)
	describe := fakeaws.Permission{Action: "cloudformation:DescribeStackResource", Resource: "*"}
	cloud, stack, address := t.onInstance(&fakeaws.Role{Name: "web", Allow: []fakeaws.Permission{describe}})
	stack.SetMetadata("Server", initOf(noting("config")))
	user := cloud.CreateUser("ops", describe)
	t.put("keys", "AWSAccessKeyId="+user.AccessKeyID+"\nAWSSecretKey="+user.SecretAccessKey+"\n", 0o600)
	t.env = append(t.env, "AWS_ENDPOINT_URL="+deadEndpoint)
	for _, flags := range [][]string{{"--ro", "web"}, {"-f", t.path("keys")}, {"--access-key", user.AccessKeyID, "--secret-key", user.SecretAccessKey}} {
		t.succeeds(t.run("cfn-init", append(flags, "-s", "web", "-r", "Server", "-u", address, "--region", cloud.Region())...))
	}
	calls := cloud.CallsTo(fakeaws.CloudFormation)
	if len(calls) != 3 || slices.ContainsFunc(calls, func(call fakeaws.Call) bool { return call.Auth != fakeaws.AuthSigV4 }) {
		t.Errorf("the calls were %+v", calls)
	}
}

func TestCFNInitUsesTheProxyFlagForTheAPIOnly(test *testing.T) {
	t := newInitTrial(test)
	_, stack, address := t.onInstance(nil)
	stack.SetMetadata("Server", initOf(`"config": {"files": {"/a": {"source": "`+serveText(t, "direct")+`"}}}`))
	api, _ := url.Parse(address)
	proxy := httptest.NewServer(httputil.NewSingleHostReverseProxy(api))
	defer proxy.Close()
	t.succeeds(t.run("cfn-init", "-s", "web", "-r", "Server", "--url", deadEndpoint, "--http-proxy", proxy.URL))
	t.holds("a", "direct")
}

func TestCFNInitOutcomes(test *testing.T) {
	t := newInitTrial(test)
	_, stack, _ := t.onInstance(nil)
	t.put("metadata.json", "\ufeff"+initOf(noting("config"))+"\r\n", 0o644)
	file := t.path("metadata.json")
	t.succeeds(t.run("cfn-init", file))

	t.ends(t.apply(`{"Other": 1}`), 0, "nothing under AWS::CloudFormation::Init")
	t.ends(t.apply(initOf("")), 0, "nothing under AWS::CloudFormation::Init")
	t.ends(t.apply(initOf(noting("confg"))), 0, "did you mean config?")
	t.ends(t.config(`"command": {"a": {"command": "echo >> order"}}`), 0, "Warning: ")
	t.ends(t.apply(`{"a": `), 1, "Error occurred during build: ")
	t.ends(t.apply(``), 1, "Error occurred during build: ")
	t.ends(t.apply(`[1]`), 1, "Error occurred during build: ")
	t.ends(t.run("cfn-init", t.path("absent")), 1, "no such file")
	t.ends(t.run("cfn-init", file, "-s", "web", "-r", "Server"), 1, "cannot specify both")
	t.ends(t.run("cfn-init", file, file), 1, "more than one")
	for _, program := range []string{"cfn-init", "cfn-get-metadata"} {
		t.ends(t.run(program), 1, "--stack and --resource")
		t.ends(t.run(program, "-s", "web"), 1, "--stack and --resource")
		t.ends(t.run(program, "-s", "web", "-r", "Server"), 1, "Server does not specify any metadata")
		t.ends(t.run(program, "--bogus"), 2, "Usage: "+program)
		t.ends(t.run(program, "--re", "x"), 2, "Usage: "+program)
		if got := t.run(program, "-s", "web", "-r", "Absent"); got.status != 1 || !strings.HasPrefix(got.stderr, "ValidationError: ") {
			t.Errorf("%s of an unknown resource gave %+v", program, got)
		}
	}
	t.holds("order", "config")
	if failure := t.lastRun().Failure; !strings.Contains(failure.Reason, "ValidationError") || len(stack.Signals()) > 0 {
		t.Errorf("the record has %+v, and the stack %v", failure, stack.Signals())
	}
}

func TestCFNGetMetadata(test *testing.T) {
	t := newInitTrial(test)
	_, stack, _ := t.onInstance(nil)
	stack.SetMetadata("Server", `{"b": {"z": "é", "a": [1, true]}, "a.b": {"c": "dot"}, "n": 7, "zero": "0", "0": 0, "no": false, "none": "", "list": []}`)
	get := func(args ...string) helperResult {
		return t.run("cfn-get-metadata", append(args, "-s", "web", "-r", "Server")...)
	}
	for key, want := range map[string]string{
		"b.z": "é", `a\.b.c`: "dot", "n": "7", "zero": "0",
		"b": "{\n    \"z\": \"\\u00e9\",\n    \"a\": [\n        1,\n        true\n    ]\n}",
	} {
		if got := get("-k", key); got != (helperResult{stdout: want + "\n"}) {
			t.Errorf("%s gave %+v, want %q", key, got, want)
		}
	}
	if got := get(); got.status != 0 || !strings.HasPrefix(got.stdout, "{\n    \"b\": {\n") {
		t.Errorf("with no key it gave %+v", got)
	}
	for _, key := range []string{"absent", "a.b", "n.x", "0", "no", "none", "list"} {
		t.ends(get("--key", key), 1, key)
	}
}

func TestCFNInitConfigSets(test *testing.T) {
	t := newInitTrial(test)
	configs := noting("a") + "," + noting("b") + "," + noting("config")
	sets := initOf(`"configSets": {"one": "a", "two": ["b", {"ConfigSet": "one"}, ["b", ["a"]]], "deep": {"ConfigSet": "two"}},` + configs)
	t.succeeds(t.apply(sets, "-c", "deep,one"))
	t.holds("order", "babaa")

	t.ends(t.apply(sets), 1, "default")
	t.ends(t.apply(sets, "-c", "one, two"), 1, " two")
	t.ends(t.apply(sets, "-c", "one,absent"), 1, "absent")
	for _, unused := range []string{`"absent"`, `{"ConfigSet": "absent"}`, `{"ConfigSet": "unused"}`} {
		t.ends(t.apply(initOf(`"configSets": {"default": "a", "unused": [`+unused+`]},`+configs)), 1, "configSets.unused")
	}
	t.ends(t.apply(initOf(`"configSets": {"default": ["a", "bad"]}, "bad": {"files": {"/x": {"content": "x", "mode": "rw"}}},`+configs)), 1, "bad.files./x.mode")
	t.holds("order", "babaa")

	t.ends(t.apply(initOf(configs)), 0, "never runs")
	t.holds("order", "babaaconfig")
}

func TestCFNInitRunsSectionsInOrder(test *testing.T) {
	t := newInitTrial(test)
	t.put("app.tar", tarOf(t, regular("a", "source"), regular("b", "source")), 0o644)
	// A trial root has no service manager, so the services are where this run ends.
	t.ends(t.config(`"services": {"systemd": {"app": {"enabled": true}}}, "commands": {"c": {"command": "cat app/a app/b > order"}},
		"files": {"/app/b": {"content": "file"}}, "sources": {"/app": "/app.tar"}`), 1, "Service app: ")
	t.holds("order", "sourcefile")
	sections := []string{`"sources": {"/app": "/absent"}`, `"users": {"u": {}}`, `"groups": {"g": {}}`, `"packages": {"apt": {"p": ""}}`}
	for i, first := range []string{"Source /app: ", "User u: ", "Group g: ", "Apt packages: "} {
		t.ends(t.config(strings.Join(sections[:i+1], ",")), 1, first)
	}
}

func TestCFNInitRecordsItsRun(test *testing.T) {
	t := newInitTrial(test)
	got := t.config(`"files": {"/kept": {"content": "x"}}, "commands": {"1": {"command": "true"}, "2": {"command": "true", "test": "false"},
		"3": {"command": "false", "ignoreErrors": true}, "4": {"command": "echo no database >&2; exit 3"}, "5": {"command": "touch late"}}`)
	if got != (helperResult{status: 1, stderr: "Error occurred during build: Command 4 failed\n"}) {
		t.Errorf("got %+v", got)
	}
	t.holds("kept", "x")
	t.lacks("late")
	t.mentions("var/log/cfn-init.log", "[ERROR] Command 4: exited with status 3", "[ERROR] Output: no database", "BUILD FAILED")
	run := t.lastRun()
	run.Failure.Output = strings.TrimSpace(run.Failure.Output)
	if want := (initrecord.Failure{Config: "config", Entry: "command 4", Reason: "exited with status 3", Output: "no database"}); run.Failure != want {
		t.Errorf("the failure is %+v", run.Failure)
	}
	if len(run.Spans) != 5 || run.Spans[1].State != report.Done || run.Spans[2].State != report.Skipped || !run.Spans[3].Ignored {
		t.Errorf("the spans are %+v", run.Spans)
	}
}
