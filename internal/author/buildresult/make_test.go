package buildresult

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/liftoff/liftoff/internal/format/plan"
)

func TestRequestReachesPlanAndGrants(t *testing.T) {
	result := resultOf(t, `env: {LOGS: {sub: "s3://${Bucket}/${Tier}"}}
secrets: {DB: {secretsmanager: {ref: Replaced}, key: password}}
steps: [{name: migrate, run: migrate, secrets: [DB, API]}]
signal: {stack: other, resource: Old}
`, Request{
		Refs: map[string]Value{"Bucket": value("«T1»"), "Tier": value("web")},
		Secrets: map[string]Secret{
			"DB":  {SecretsManager: value("«T2»"), KMSKey: value("«T3»")},
			"API": {SecretsManager: value("arn:«AWS::Partition»:secretsmanager:eu-west-1:1:secret:api")},
		},
		Report: Report{LogGroup: value("«T4»")}, Launcher: group(""), Assets: value("s3://«Place»/"), Agents: []string{"arm64"},
	}, nil)
	p, agent := planOf(t, result), plan.Digest([]byte("the agent for arm64"))
	equal(t, "findings", findingsOf(result), "")
	equal(t, "env", p.Env["LOGS"].Text, "s3://<T1>/web")
	equal(t, "secret", p.Secrets["DB"], plan.Secret{SecretsManager: plan.Value{Text: "<T2>"}, Key: "password"})
	equal(t, "signal", p.Signal.Stack.Text+p.Signal.Resource.Text, "<AWS::StackId>Fleet")
	equal(t, "agent", p.Agent, plan.Agent{ARM64: plan.Download{URL: plan.Value{Text: "s3://<Place>/" + agent + ".xz"}, SHA256: plan.Value{Text: agent}}})
	equal(t, "asset", result.Assets[0], Asset{Name: agent + ".xz", SHA256: agent, Size: 19, Agent: "arm64"})
	equal(t, "grants", grantsOf(result), "Download arn:<AWS::Partition>:s3:::<Place>/"+agent+`.xz
ReadSecrets <T2>
ReadSecrets arn:<AWS::Partition>:secretsmanager:eu-west-1:1:secret:api-??????
DecryptSecrets <T3>
ReportToLogs arn:<AWS::Partition>:logs:<AWS::Region>:<AWS::AccountId>:log-group:<T4>:log-stream:i-*`)
}

func TestAgentIsAnAssetOnlyIfNeeded(t *testing.T) {
	request := Request{Assets: value("s3://tools"), Agents: []string{"amd64", "arm64", "amd64"}}
	for specText, want := range map[string]int{
		"ssh_authorized_keys: []": 0,
		"env: {A: b}":             2,
		"env: {A: b}\nagent: {url: 'https://example.com/a', sha256: " + plan.Digest(nil) + "}": 0,
	} {
		result := resultOf(t, specText, request, nil)
		equal(t, specText, fmt.Sprint(len(result.Assets), findingsOf(result)), fmt.Sprint(want))
	}
}

func TestLargeFilesBecomeAssetsThatAreGrantedByName(t *testing.T) {
	noise := make([]byte, 40<<10)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	const specText = "files: [{source: app.bin, path: /opt/app.bin}]"
	request := Request{Launcher: group(""), Assets: value("s3://«Place»"), Parts: commands("#!/bin/bash\necho «T1»")}
	equal(t, "assets of a small file", len(resultOf(t, specText, request, fstest.MapFS{"app.bin": {Data: noise[:99]}}).Assets), 0)

	result := resultOf(t, specText, request, fstest.MapFS{"app.bin": {Data: noise}})
	const object = "Download arn:<AWS::Partition>:s3:::<Place>/"
	equal(t, "grants", grantsOf(result), object+plan.Digest(noise)+"\n"+object+planOf(t, result).Stub.Body)
	equal(t, "the part with a ref", string(lastPart(t, result).Body), "#!/bin/bash -e\necho <T1>")

	request.Assets = nil
	equal(t, "with no place for them", findingsOf(resultOf(t, specText, request, fstest.MapFS{"app.bin": {Data: noise}})), "web.yaml error too-large")
}

func TestPolicies(t *testing.T) {
	const rolling = `"UpdatePolicy":{"AutoScalingRollingUpdate":{"WaitOnResourceSignals":true,"PauseTime":"%s"}}`
	short := group(`, "CreationPolicy": {"ResourceSignal": {"Timeout": "PT15M"}}`)
	for name, c := range map[string]struct {
		spec                         string
		launcher                     *Launcher
		policies, deadline, findings string
	}{
		"a group": {"", group(""), `{"CreationPolicy":{"ResourceSignal":{"Count":2,"Timeout":"PT35M"}},` + fmt.Sprintf(rolling, "PT35M") + "}", "30m", ""},
		"an instance": {
			"signal: {timeout: 5m}", &Launcher{ID: "Host", Resource: json.RawMessage(`{"Type": "AWS::EC2::Instance"}`)},
			`{"CreationPolicy":{"ResourceSignal":{"Count":1,"Timeout":"PT10M"}}}`, "5m", "",
		},
		"a replacing update stays": {
			"", group(`, "UpdatePolicy": {"AutoScalingReplacingUpdate": {"WillReplace": true}}`),
			`{"CreationPolicy":{"ResourceSignal":{"Count":2,"Timeout":"PT35M"}},"UpdatePolicy":{"AutoScalingReplacingUpdate":{"WillReplace":true}}}`, "30m", "",
		},
		"a short wait shortens the default": {
			"", short, `{"CreationPolicy":{"ResourceSignal":{"Timeout":"PT15M","Count":2}},` + fmt.Sprintf(rolling, "PT15M") + "}", "10m", "web.yaml note wire-timeout",
		},
		"but no timeout that was given": {"signal: {timeout: 20m}", short, "{}", "", "web.yaml error wire-timeout"},
		"what cannot wait":              {"", &Launcher{ID: "Q", Resource: json.RawMessage(`{"Type": "AWS::SQS::Queue"}`)}, "{}", "", "web.yaml error wire-target"},
	} {
		result := resultOf(t, c.spec, Request{Launcher: c.launcher}, nil)
		policies, _ := json.Marshal(result.Policies)
		equal(t, name, string(policies), c.policies)
		equal(t, name, findingsOf(result), c.findings)
		if c.deadline != "" {
			equal(t, name, planOf(t, result).Signal.Timeout.String(), c.deadline)
		}
	}
}

func TestDiscover(t *testing.T) {
	other := group("")
	other.ID = "Other"
	one, two := resultOf(t, "", Request{Discover: true, Launcher: group("")}, nil), resultOf(t, "", Request{Discover: true, Launcher: other}, nil)
	equal(t, "the same for each launcher", filled(one.UserData), filled(two.UserData))
	equal(t, "policies", len(one.Policies), 2)
	equal(t, "with a launcher", planOf(t, one).Signal.Discover, true)
	equal(t, "without", planOf(t, resultOf(t, "", Request{Discover: true}, nil)).Signal.Discover, true)
	equal(t, "beside the spec's own", planOf(t, resultOf(t, "signal: {lifecycle_hook: up}", Request{Discover: true}, nil)).Signal.Discover, false)
}

func TestHookIsGrantedForOwnStack(t *testing.T) {
	grant := resultOf(t, "signal: {lifecycle_hook: up}", Request{Launcher: group("")}, nil).Grants[0]
	equal(t, "condition", filled(grant.Conditions["StringEquals"]["autoscaling:ResourceTag/aws:cloudformation:stack-id"]), "<AWS::StackId>")
}

func TestRefs(t *testing.T) {
	const specText = "env:\n  A: {ref: my_bucket}\n  B: {ref: 'AWS::Region'}\n"
	for want, refs := range map[string]map[string]Value{
		"":                                {"my_bucket": value("«T1»")},
		"web.yaml:3:3 error unfilled-ref": {},
		"web.yaml:3:3 error unfilled-ref\nweb.yaml error unused-set": {"My_Bucket": value("text")},
	} {
		equal(t, "findings", findingsOf(resultOf(t, specText, Request{Refs: refs}, nil)), want)
	}
	equal(t, "with no refs", planOf(t, resultOf(t, "env: {A: !GetAtt Db.Address}", Request{}, nil)).Env["A"].Text, "<Db.Address>")

	imported := resultOf(t, `env: {A: !ImportValue {"Fn::Sub": "${Stage}-${!x}"}}`, Request{Refs: map[string]Value{"Stage": value("a«T1.Name»")}}, nil)
	equal(t, "in a function", planOf(t, imported).Env["A"].Text, `{"Fn::ImportValue":{"Fn::Join":["",["a",{"Ref":"T1.Name"},"-${x}"]]}}`)
}

func TestSecretsInUserDataAreWarnedOf(t *testing.T) {
	const specText = "env:\n  A: {ref: Plain}\n  B: {ref: Password}\n"
	request := Request{
		Refs: map[string]Value{"Plain": value("«T1»"), "Password": value("user:«T2»")}, SecretRefs: []string{"T2"},
		Parts: commands("#!/bin/bash\necho «T1»\nlogin «T2» «T2»"),
	}
	equal(t, "findings", findingsOf(resultOf(t, specText, request, nil)), "web.yaml:4:3 warning secret-in-user-data\naddUserData:3 warning secret-in-user-data")
	equal(t, "if allowed", findingsOf(resultOf(t, specText+"allow: [secret-in-user-data]", request, nil)), "")
}

func TestKeyOfReportsIsGranted(t *testing.T) {
	result := resultOf(t, "", Request{Report: Report{S3: value("s3://reports"), KMSKey: value("«T1»")}}, nil)
	equal(t, "grants", grantsOf(result), "ReportToS3 arn:<AWS::Partition>:s3:::reports/i-*.json\nEncryptReports <T1>")
}

func TestParts(t *testing.T) {
	for name, c := range map[string]struct{ spec, content, body, findings string }{
		"a ref":            {"", "#!/bin/bash\necho ${PATH} «T1» \n«T1» «T2»", "#!/bin/bash -e\necho ${PATH} <T1> \n<T1> <T2>", ""},
		"options":          {"", "#!/usr/bin/env bash\ntrue", "#!/usr/bin/env bash\nset -e; true", ""},
		"no shell":         {"", "#!/usr/bin/python3\nprint('«T1»')", "#!/usr/bin/python3\nprint('<T1>')", ""},
		"not strict":       {"strict: false", "#!/bin/bash\ntrue", "#!/bin/bash\ntrue", ""},
		"not ASCII":        {"", "#!/bin/sh\necho é «T1»", "#!/bin/sh -e\necho é <T1>", "addUserData:1 warning invalid-value"},
		"a config's ref":   {"", "#cloud-config\nhostname: «T1»", "", "addUserData:1 error unwritable-part"},
		"another's signal": {"", "#!/bin/bash\n  /opt/aws/bin/cfn-signal -e $? --stack s --resource Fleet2", "", "addUserData:2 error self-signal"},
		"a signal by hand": {"", "#!/bin/bash\ntrue\ncfn-signal --stack s --resource Fleet -e 0", "", "addUserData:3 error self-signal"},
		"the signal on exit": {
			"", "#!/bin/bash\nfunction exitTrap(){\nexitCode=$?\n/opt/aws/bin/cfn-signal --stack s --resource Fleet --region «AWS::Region» -e $exitCode || echo 'Failed to send Cloudformation Signal'\n}\ntrap exitTrap EXIT",
			"#!/bin/bash -e\nfunction exitTrap(){\nexitCode=$?\n:\n}\ntrap exitTrap EXIT", "addUserData:4 note self-signal",
		},
		"the signal after cfn-init": {
			"", "#!/bin/bash\n(\n  set +e\n  init\n  /opt/aws/bin/cfn-signal -e $? --region r --stack s --resource Fleet\n  true\n)",
			"#!/bin/bash -e\n(\n  set +e\n  init\n  trap \"exit $?\" EXIT\n  true\n)", "addUserData:5 note self-signal",
		},
	} {
		result := resultOf(t, c.spec, Request{Launcher: group(""), Parts: commands(c.content)}, nil)
		equal(t, name, findingsOf(result), c.findings)
		if c.body != "" {
			part := lastPart(t, result)
			equal(t, name, part.Name+" "+string(part.Body), "01-addUserData "+c.body)
		}
	}
	equal(t, "parts beside an empty one", len(partsOf(t, resultOf(t, "", Request{Launcher: group(""), Parts: commands("#!/bin/bash")}, nil))), 1)
}

func TestBottlerocketTakesTOMLAndNoAgent(t *testing.T) {
	result := resultOf(t, "target: eks-managed\neks: {family: bottlerocket}", Request{
		Discover: true, Assets: value("s3://tools"), Agents: []string{"amd64"},
		Parts: []Part{{Name: "addUserData", Content: value("[settings]\nmotd = \"«T1»\"")}},
	}, nil)
	if len(result.Assets) > 0 || result.Findings.HasErrors() || !strings.Contains(filled(result.UserData[0].Base64), "<T1>") {
		t.Error(result)
	}
}

// Whatever text stands round the refs comes back as it was, and the same each time.
func TestTextStaysText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	bits := []string{"${", "}", "${!", "$", " \n# ", "«T1»", "«AWS::Region»", `"`, `\`, "x", "é", "--BOUNDARY"}
	for range 60 {
		text := "#!/bin/sh\n# "
		for range 12 {
			text += bits[random.IntN(len(bits))]
		}
		request := Request{Launcher: group(""), Parts: []Part{{Name: "extra", Content: value(text + "\n")}}}
		result := resultOf(t, "", request, nil)
		equal(t, "body", string(lastPart(t, result).Body), filled(value(text+"\n")))
		equal(t, "a second build is the same", reflect.DeepEqual(result, resultOf(t, "", request, nil)), true)
	}
}
