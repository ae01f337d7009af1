package importer

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/author/inspect"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// stack has the user data from line 20 on. rest goes after it, with an indent of its own.
func stack(userData string, rest ...string) string {
	return `Parameters:
  Stage: {Type: String}
  Path: {Type: String}
  Flags: {Type: String, Default: ""}
  Password: {Type: String, NoEcho: true}
  Token: {Type: "AWS::SSM::Parameter::Value<String>", NoEcho: true, Default: /app/token}
Conditions:
  IsProd: !Equals [!Ref Stage, prod]
Mappings:
  Sizes: {prod: {Workers: 8}, dev: {Workers: 2}}
Resources:
  Web:
    Type: AWS::EC2::Instance
    CreationPolicy:
      ResourceSignal:
        Timeout: PT15M
    Properties:
      ImageId: ami-12345678
      UserData:
        ` + strings.ReplaceAll(userData, "\n", "\n        ") + "\n" + strings.Join(rest, "\n") + "\n"
}

// sub has the text from line 21 on.
func sub(lines ...string) string { return "Fn::Base64: !Sub |\n  " + strings.Join(lines, "\n  ") }

func join(items string) string { return `Fn::Base64: !Join ["", [` + items + `]]` }

const (
	signalLine = "/opt/aws/bin/cfn-signal -e $? --stack ${AWS::StackName} --resource Web --region ${AWS::Region}"
	initLine   = "/opt/aws/bin/cfn-init --stack ${AWS::StackName} --resource Web --region ${AWS::Region}"
)

func initWith(config string) string {
	return "    Metadata: {AWS::CloudFormation::Init: {config: " + config + "}}"
}

// shown is all that an import gives, as one text.
func shown(result Result) string {
	var text strings.Builder
	for _, file := range result.Files {
		fmt.Fprintf(&text, "== %s\n%s", file.Name, file.Data)
	}
	for _, change := range result.Changes {
		fmt.Fprintf(&text, "%d: %s\n", change.At.Line, change.Text)
	}
	for _, f := range result.Findings {
		fmt.Fprintf(&text, "%d: %s: %s\n", f.Line, f.Rule, f.Message)
	}
	return text.String() + "launcher=" + result.Launcher
}

func noise(size int) string {
	random := rand.New(rand.NewPCG(1, 2))
	var text strings.Builder
	for text.Len() < size {
		fmt.Fprintf(&text, "%x", random.Uint64())
	}
	return text.String()
}

type example struct {
	name, input string
	options     Options
	want, not   []string
}

var examples = []example{
	{
		name:  "the manual's",
		input: stack(sub("#!/bin/bash -e", "yum install -y aws-cfn-bootstrap", "echo 'bucket = ${Stage}' > /etc/app.conf", signalLine)),
		want: []string{
			"== user-data.sh\n#!/bin/bash -e\n. /etc/liftoff/env\necho \"bucket = ${STAGE}\" > /etc/app.conf\n==", "env:\n  STAGE: {ref: Stage}\n\n",
			"signal:\n  stack: {ref: \"AWS::StackId\"}\n  resource: Web\n  timeout: 10m", "22: removed", "24: removed", "# agent: locked",
		},
		not: []string{"TODO", "REGION"},
	},
	{name: "a lock", input: stack(sub("#!/bin/sh", signalLine)), options: Options{Locked: true}, want: []string{"\nagent: locked\n"}, not: []string{"parts:"}},
	{
		name:  "names that are taken",
		input: stack(sub("#!/bin/sh", "STAGE=old CFN_STAGE=older", "echo ${Stage} ${Path}")),
		want:  []string{"CFN_STAGE_2: {ref: Stage}", "CFN_PATH: {ref: Path}"},
	},
	{name: "a value that may be empty", input: stack(sub("#!/bin/sh", "app ${Flags} ${Stage}")), want: []string{`app ${FLAGS} "${STAGE}"`}},
	{
		name:  "functions",
		input: stack(join(`"#!/bin/sh\necho ", !FindInMap [Sizes, !Ref Stage, Workers], " ", !ImportValue shared-db, " ", !If [IsProd, big, small]`)),
		want:  []string{"WORKERS: {Fn::FindInMap: [Sizes, {ref: Stage}, Workers]}", "SHARED_DB: {Fn::ImportValue: shared-db}", "{Fn::If: [IsProd, big, small]}"},
		not:   []string{"TODO"},
	},
	{
		name:  "a function that a spec lacks",
		input: stack(join(`"#!/bin/sh\necho ", !Select [0, !Split [",", !Ref Stage]]`)),
		want:  []string{"{ref: StageSelect}", `TODO (line 20): a spec cannot hold {Fn::Select: ["0", {Fn::Split: [",", {ref: Stage}]}]}`},
	},
	{
		name:  "a value in base64",
		input: stack(join(`"#!/bin/sh\necho ", {Fn::Base64: !Ref Stage}`)),
		want:  []string{"20: import-untranslated: a spec cannot hold {Fn::Base64: {ref: Stage}}"},
	},
	{
		name:  "a choice of commands",
		input: stack(join(`"#!/bin/sh\n", !If [IsProd, !Ref "AWS::NoValue", !Sub "debug ${Stage}\n"], "echo done\n"`)),
		want:  []string{"if [ \"${IS_PROD}\" = false ]; then\n  debug \"${STAGE}\"\nfi\necho done\n", `IS_PROD: {Fn::If: [IsProd, "true", "false"]}`},
	},
	{
		name:  "a choice in a here-document",
		input: stack(join(`"#!/bin/sh\ncat <<X\n", !If [IsProd, "a 1\n", ""], "X\n", !Sub "` + signalLine + `"`)),
		want:  []string{"cat <<X\n${IS_PROD_VALUE}X\n", "render: true", "\nsignal:"},
		not:   []string{"cfn-signal", "then"},
	},
	{
		name:  "a choice of user data",
		input: stack(`!If [IsProd, !Base64 "#!/bin/sh\necho one", {Fn::Base64: !Sub "#!/bin/sh\necho ${Stage}"}]`),
		want:  []string{"echo one", "== not-imported/notIsProd.txt\n#!/bin/sh\necho ${Stage}", "import-untranslated"},
	},
	{
		name:  "python",
		input: stack(sub("#!/usr/bin/env python3", `print("${Stage}")`)),
		want:  []string{`print("${STAGE}")`, "source: user-data.py\n    mode: \"0700\"\n    render: true", "run: /opt/user-data/user-data.py"},
	},
	{
		name:  "text that never ran",
		input: stack(sub("echo ${Stage}")),
		want:  []string{"== not-imported/user-data.txt\necho ${STAGE}", "21: import-untranslated: cloud-init never ran"},
		not:   []string{"parts:"},
	},
	{
		name: "dynamic references",
		input: stack(sub("#!/bin/sh", "login '{{resolve:secretsmanager:${Stage}/db:SecretString:user:AWSPREVIOUS}}' {{resolve:ssm-secure:/app/key:3}} \\",
			"'{{resolve:secretsmanager:arn:aws:secretsmanager:eu-west-1:111122223333:secret:mail}}'")),
		want: []string{
			`DB_USER: {secretsmanager: {sub: "${Stage}/db"}, key: user, version: AWSPREVIOUS}`, `KEY: {ssm: /app/key, version: "3"}`,
			`CFN_MAIL: {secretsmanager: "arn:aws:secretsmanager:eu-west-1:111122223333:secret:mail"}`, "file: user-data.sh\n    secrets: [CFN_MAIL, DB_USER, KEY]",
		},
		not: []string{"TODO", "resolve:", "parts:"},
	},
	{
		name:  "NoEcho that the template stores",
		input: stack(sub("#!/bin/sh", "login ${Password}"), `  Db: {Type: "AWS::SecretsManager::Secret", Properties: {SecretString: !Sub '{"pw": "${Password}"}'}}`),
		want:  []string{"PASSWORD: {secretsmanager: {ref: Db}, key: pw}"},
		not:   []string{"TODO"},
	},
	{
		name:  "NoEcho that nothing stores",
		input: stack(sub("#!/bin/sh", "login ${Password}", "login ${Token}")),
		want:  []string{`PASSWORD: {ssm: {sub: "/${AWS::StackName}/Password"}}`, "22: import-secret", "TOKEN: {ssm: /app/token}", "23: import-secret"},
		not:   []string{"env:"},
	},
	{name: "NoEcho within a function", input: stack(join(`"#!/bin/sh\nlogin ", !If [IsProd, !Ref Password, none]`)), want: []string{"import-secret"}, not: []string{"env:"}},
	{name: "a secret in a boothook", input: stack(sub("#cloud-boothook", "#!/bin/sh", "login {{resolve:ssm-secure:key}}")), want: []string{"23: import-secret: only steps and files"}},
	{
		name: "cloud-config",
		input: stack(sub("#cloud-config", "hostname: ${Stage}", "bootcmd: ['echo ${Stage}']", "write_files:", "- {path: /etc/a.conf, permissions: 0600, content: 'x ${Stage}'}",
			"- {path: /etc/motd, content: hi}", "runcmd:", "- echo ${Stage}", "- "+signalLine)),
		want: []string{
			"22: import-untranslated", "hostname: ${Stage}", `echo \"${STAGE}\"`, "== files/a.conf\nx ${STAGE}", "mode: \"0600\"\n    render: true", "path: /etc/motd",
			"== runcmd.sh\n#!/bin/sh\n. /etc/liftoff/env\necho \"${STAGE}\"\n", "29: removed the signal",
		},
	},
	{name: "cloud-config that needs no change", input: stack(sub("#cloud-config", "# Kept.", "runcmd: [date]")), want: []string{"# Kept.\nruncmd: [date]", "resource: Web"}},
	{
		name:  "Init",
		input: stack(sub("#!/bin/bash -e", "echo first", initLine, "echo last", signalLine), initWith(`{commands: {greet: {command: !Sub "echo ${Stage}"}}}`)),
		want:  []string{"parts:\n  - user-data.sh", "- name: greet", "- name: after-init\n    file: after-init.sh\n\nsignal:", "allow:\n  - init-not-run"},
		not:   []string{"cfn-init --"},
	},
	{
		name:  "Init that is kept",
		input: stack(sub("#!/bin/bash", initLine, signalLine), initWith(`{commands: {greet: {command: date}}}`)), options: Options{KeepInit: true},
		want: []string{"run: liftoff cfn-init"}, not: []string{"allow", "greet"},
	},
	{
		name:  "Init that does not fit",
		input: stack(sub("#!/bin/bash", initLine, signalLine), initWith(`{commands: {greet: {command: echo `+noise(20_000)+`}}}`)),
		want:  []string{"run: liftoff cfn-init", "would not fit"},
	},
	{
		name:  "Init that signals",
		input: stack(sub("#!/bin/bash", initLine), initWith(`{commands: {tell: {command: !Sub "`+signalLine+`"}}}`)),
		want:  []string{"run: liftoff cfn-init", "# signal:\n#   stack:", "import-untranslated"}, not: []string{"\nsignal:"},
	},
	{
		name: "a handle in base64",
		input: stack(join(`"#!/bin/sh\ndate\ncfn-signal -e $? ", {Fn::Base64: !Ref Handle}`), `  Handle: {Type: "AWS::CloudFormation::WaitConditionHandle"}`,
			`  Wait: {Type: "AWS::CloudFormation::WaitCondition", Properties: {Handle: !Ref Handle, Timeout: "360"}}`),
		want: []string{"handle: {ref: Handle}\n  timeout: 4m"}, not: []string{"TODO"},
	},
	{name: "a signal to the wrong resource", input: stack(sub("#!/bin/sh", strings.Replace(signalLine, "Web", "Gone", 1))), want: []string{"resource: Web", `named "Gone"`}},
	{
		name: "a managed node group",
		input: `Resources:
  Nodes: {Type: "AWS::EKS::Nodegroup", Properties: {LaunchTemplate: {Id: !Ref Launch}}}
  Launch: {Type: "AWS::EC2::LaunchTemplate", Properties: {LaunchTemplateData: {UserData: !Base64 "#!/bin/sh\ndate"}}}`,
		options: Options{Resource: "Nodes"}, want: []string{"target: eks-managed", "signals nobody"}, not: []string{"agent"},
	},
	{
		name:  "a signal that stays",
		input: stack(sub("#!/bin/sh", "said=$("+signalLine+")", "echo $said")),
		want:  []string{"cfn-signal", "22: import-untranslated", "# signal:", "- self-signal"}, not: []string{"\nsignal:"},
	},
	{
		name: "groups that share a launch template",
		input: `Resources:
  Launch: {Type: "AWS::EC2::LaunchTemplate", Properties: {LaunchTemplateData: {UserData: !Base64 "#!/bin/sh\ndate"}}}
  Blue: {Type: "AWS::AutoScaling::AutoScalingGroup", Properties: {LaunchTemplate: {LaunchTemplateId: !Ref Launch}}}
  Green:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties: {LaunchTemplate: {LaunchTemplateId: !Ref Launch}}
    CreationPolicy: {ResourceSignal: {Timeout: PT30M}}
    UpdatePolicy: {AutoScalingRollingUpdate: {PauseTime: PT20M}}`,
		want: []string{"signal:\n  discover: true\n  timeout: 15m", "launcher=Launch"},
	},
	{name: "plain user data", input: "#!/bin/sh\ndate\ncfn-signal -e $? --stack web --resource Web\n", want: []string{"#!/bin/sh\ndate\n==", "stack: web\n  resource: Web\n"}},
	{name: "a target that the script works out", input: "#!/bin/sh\ndate\ncfn-signal -e $? --stack \"$S\" --resource \"$R\"\n", want: []string{"\nsignal:\n  discover: true"}},
}

func TestImport(t *testing.T) {
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) {
			result, err := Import("stack.yaml", []byte(e.input), e.options)
			if err != nil || len(result.Faults) > 0 {
				t.Fatal(err, result.Faults, shown(result))
			}
			got := shown(result)
			for _, want := range e.want {
				if !strings.Contains(got, want) {
					t.Errorf("lacks %q", want)
				}
			}
			for _, unwanted := range append(e.not, ref.Prefix) {
				if strings.Contains(got, unwanted) {
					t.Errorf("has %q", unwanted)
				}
			}
			saved, _ := Import("stack.yaml", []byte("\ufeff"+strings.ReplaceAll(e.input, "\n", "\r\n")), e.options)
			if shown(saved) != got {
				t.Errorf("with CRLF and a byte order mark:\n%s", shown(saved))
			}
			if t.Failed() {
				t.Log(got[:min(len(got), 3000)])
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	script := sub("#!/bin/sh", "date")
	two := stack(script, `  Other: {Type: "AWS::EC2::Instance", Properties: {UserData: !Base64 "#!/bin/sh"}}`, `  Topic: {Type: "AWS::SNS::Topic"}`)
	for _, c := range []struct {
		input, resource, want string
		isChoice              bool
	}{
		{two, "", "Web, Other: pick one with --resource", true},
		{two, "Othr", `did you mean "Other"`, true},
		{two, "Topic", "Topic has no user data", true},
		{"#!/bin/sh\ndate", "Web", "is user data", true},
		{`Resources: {Topic: {Type: "AWS::SNS::Topic"}}`, "", "no instance", false},
		{stack(sub("<powershell>", "</powershell>")), "", "Windows", false},
		{stack("!Ref Stage"), "", "stack.yaml:20:9: error: only a deployment can tell", false},
		{"version: 1\nparts: [a.sh]", "", "a spec already", false},
		{"", "", "empty", false},
	} {
		result, err := Import("stack.yaml", []byte(c.input), Options{Resource: c.resource})
		_, isChoice := errors.AsType[*ChoiceError](err)
		if said := fmt.Sprint(err, result.Findings); !strings.Contains(said, c.want) || isChoice != c.isChoice || len(result.Files) > 0 {
			t.Errorf("want %q, got %s", c.want, said)
		}
	}
}

func TestUpperSnake(t *testing.T) {
	for name, want := range map[string]string{
		"AWS::StackName": "STACK_NAME", "DBSubnetIDs": "DB_SUBNET_IDS", "Db.Endpoint.Address": "DB_ENDPOINT_ADDRESS", "S3Bucket": "S3_BUCKET", "EC2Instance": "EC2_INSTANCE", "é": "VALUE",
	} {
		if got := upperSnake(name); got != want {
			t.Errorf("%s gives %s, want %s", name, got, want)
		}
	}
}

// FuzzImport holds that the spec is YAML, and that no stack value is left as a placeholder.
func FuzzImport(f *testing.F) {
	for _, e := range examples {
		if len(e.input) < 2000 {
			f.Add(e.input)
		}
	}
	f.Fuzz(func(t *testing.T, input string) {
		result, err := Import("stack.yaml", []byte(input), Options{})
		if err != nil || result.Findings.HasErrors() {
			return
		}
		spec := result.Files[len(result.Files)-1]
		if root, findings := yamlx.Parse(spec.Data, yamlx.InFile(spec.Name)); root == nil || spec.Name != inspect.SpecName {
			t.Errorf("%s%s", findings, spec.Data)
		}
		if got := shown(result); len(ref.Words(got)) > 0 && !ref.In(input) {
			t.Error(got)
		}
	})
}
