package diff

import (
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/author/cfntemplate"
)

const watched = `Parameters: {Env: {Type: String}, Motd: {Type: String, Default: hello}}
Conditions: {Prod: !Equals [!Ref Env, prod]}
Resources:
  T:
    Type: AWS::EC2::LaunchTemplate
    Metadata:
      Note: first
      AWS::CloudFormation::Init:
        configSets: {default: [base, app], update: [app]}
        base:
          packages: {yum: {jq: []}}
          files:
            /etc/cfn/cfn-hup.conf: {content: !Sub "[main]\nstack=${AWS::StackId}\ninterval=5\n"}
            /etc/cfn/hooks.d/reload.conf:
              content: !Sub |
                [reload]
                triggers=post.update
                path=Resources.T.Metadata.AWS::CloudFormation::Init
                action=/opt/aws/bin/cfn-init --stack ${AWS::StackId} --resource T -c update
          services: {systemd: {cfn-hup: {ensureRunning: true}}}
        app:
          files: {/etc/motd: {content: !Sub "v1 ${Motd}"}, /etc/tier: {content: !If [Prod, live, test]}}
          commands: {a: {command: "true", env: {DB_PASSWORD: hunter2}}}
    Properties:
      LaunchTemplateData:
        UserData: {"Fn::Base64": !Sub "#!/bin/sh\ncfn-init -s ${AWS::StackId} -r T\n"}
  Web:
    Type: AWS::AutoScaling::AutoScalingGroup
    UpdatePolicy: {AutoScalingRollingUpdate: {}}
    Properties: {LaunchTemplate: {LaunchTemplateId: !Ref T, Version: !GetAtt T.LatestVersionNumber}}
`

func TestMetadata(t *testing.T) {
	v2 := []string{"v1", "v2"}
	const hup = "{cfn-hup: {ensureRunning: true}}"
	for name, c := range map[string]struct {
		// both is replaced on both sides, and change in the new one.
		both, change  []string
		effects, text string
	}{
		"a file":                {nil, v2, "Web:in-place", "The hook reload will run cfn-init on config app at cfn-hup's next poll, within about 5 minutes."},
		"a reference":           {nil, v2, "Web:in-place", "v1 ${Motd} -> v2 ${Motd}"},
		"a secret":              {nil, []string{"hunter2", "hunter3"}, "Web:in-place", "DB_PASSWORD: ***"},
		"one branch":            {nil, []string{"live", "real"}, "Web:in-place", "When Prod"},
		"another spelling":      {nil, []string{`!Sub "v1 ${Motd}"`, `!Join [" ", [v1, !Ref Motd]]`}, "", "No change"},
		"a key that none reads": {nil, []string{"first", "second"}, "", "No change"},
		"a new default":         {nil, []string{"hello", "hi"}, "", "the new Default of Motd, which changes metadata"},
		"a key that is watched": {[]string{"Metadata.AWS::CloudFormation::Init", "Metadata.Note"}, []string{"first", "second"}, "Web:in-place", "~ Note: first -> second"},
		"the time of an update": {[]string{".Metadata.AWS::CloudFormation::Init", ""}, v2, "Web:in-place", ""},

		"a config that the hook leaves out": {nil, []string{"jq", "git"}, "Web:none", "leaves out the change to config base. Only later launches"},
		"that and another":                  {nil, []string{"jq", "git", "v1", "v2"}, "Web:in-place", "gets part of"},
		"a set that is gone":                {nil, []string{"update: [", "other: ["}, "Web:none", "do not exist"},
		"new user data too":                 {nil, []string{"v1", "v2", "-r T", "-v -r T"}, "Web:rolling", "User data differs in 1 resource, and metadata in 1"},
		"another path":                      {[]string{"Metadata.AWS::CloudFormation::Init", "Metadata.Note"}, v2, "Web:none", "no hook"},
		"another resource":                  {[]string{"Resources.T.", "Resources.Gone."}, v2, "Web:none", "no hook"},
		"another trigger":                   {[]string{"post.update", "post.add"}, v2, "Web:none", "no hook"},
		"a hook that only the update adds":  {[]string{"hooks.d/", "off/"}, []string{"off/", "hooks.d/"}, "Web:none", "no hook"},
		"no daemon":                         {[]string{hup, "{}"}, v2, "Web:none", "not seen to start cfn-hup"},
		"a daemon from the user data":       {[]string{hup, "{}", `-r T\n`, `-r T\n/opt/aws/bin/cfn-hup\n`}, v2, "Web:in-place", ""},
		"a daemon in one case":              {[]string{hup, "{cfn-hup: {ensureRunning: !If [Prod, true, false]}}"}, v2, "Web:in-place Web:none", "When not Prod"},
		"an action of its own":              {[]string{"/opt/aws/bin/cfn-init", "/opt/apply"}, v2, "Web:hook", "The hook reload will run at"},
		"an action for another stack":       {[]string{"--stack ${AWS::StackId}", "--stack other"}, v2, "Web:hook", "may apply"},
		"an action with a bad flag":         {[]string{"-c update", "--config-sets=update"}, v2, "Web:hook", "may apply"},
		"an action without root":            {[]string{"[reload]", "[reload]\n                runas=app"}, v2, "Web:hook", "may apply"},
		"an action as root":                 {[]string{"[reload]", "[reload]\n                runas=root"}, v2, "Web:in-place", ""},
		"hooks from a script":               {[]string{"hooks.d/", "off/", `-r T\n`, `-r T\ncp /x /etc/cfn/hooks.d\n`}, v2, "Web:unknown", "cannot be read"},
		"no cfn-hup.conf":                   {[]string{"cfn-hup.conf", "other.conf"}, v2, "Web:unknown", "no cfn-hup.conf"},
		"another stack":                     {[]string{"stack=${AWS::StackId}", "stack=other"}, v2, "Web:unknown", "no cfn-hup.conf"},
		"new metadata that is bad":          {nil, []string{"/etc/motd", "etc/motd"}, "Web:none", "will refuse"},
		"a package that is dropped":         {[]string{"update: [app]", "update: [base]"}, []string{"jq", "git"}, "Web:in-place", "undoes nothing"},
		"a mode in quotes":                  {[]string{"{content: !If", "{mode: 000644, content: !If"}, []string{"000644", `"000644"`}, "", "No change"},
		"a version that looks alike":        {[]string{"jq: []", "jq: 1.10"}, []string{"1.10", "1.1"}, "Web:none", "1.10"},
		"a secret in a list of words":       {[]string{`"true"`, "[mysql, --password, hunter2]"}, []string{"hunter2]", "hunter3]"}, "Web:in-place", "***"},
		"a secret in base64":                {[]string{`!Sub "v1 ${Motd}"`, "cGFzc3dvcmQ9YWJj, encoding: base64"}, []string{"YWJj", "eHl6"}, "Web:in-place", "password=***"},
		"no cfn-init":                       {[]string{`\ncfn-init -s`, `\necho`}, v2, "T:unknown", "no running instance"},
	} {
		old := strings.NewReplacer(c.both...).Replace(watched)
		before, _ := cfntemplate.Parse("t", []byte(old))
		after, _ := cfntemplate.Parse("t", []byte(strings.NewReplacer(c.change...).Replace(old)))
		result, err := CompareTemplates(before, after, nil)
		var effects []string
		for _, change := range result.Metadata {
			for _, effect := range change.Effects {
				effects = append(effects, effect.LogicalID+":"+string(effect.Update))
			}
		}
		if text := result.Text(false); err != nil || (result.Outcome == Identical) != (c.effects == "") ||
			strings.Join(effects, " ") != c.effects || !strings.Contains(text, c.text) || strings.Contains(text, "hunter") {
			t.Errorf("%s: %v, %s, %v\n%s", name, err, result.Outcome, effects, text)
		}
	}
}

func TestWhatStartsCFNHup(t *testing.T) {
	for want, lines := range map[bool][]string{
		true: {
			"cfn-hup", "/opt/aws/bin/cfn-hup || error_exit 'no'", "  sudo cfn-hup -v", "a && cfn-hup >/dev/null", "/bin/sh -c /opt/aws/bin/cfn-hup", "cfn-hup\r",
			"systemctl start cfn-hup.service", "systemctl enable --now cfn-hup nginx", "service cfn-hup restart", "/etc/init.d/cfn-hup start",
			" - [systemctl, start, cfn-hup]", " - /opt/aws/bin/cfn-hup", "* * * * * root /opt/aws/bin/cfn-hup --no-daemon",
		},
		false: {
			"systemctl enable cfn-hup", "systemctl stop cfn-hup.service", "service cfn-hup status", "/etc/init.d/cfn-hup stop", "chkconfig cfn-hup on",
			"ln -s /usr/local/init/ubuntu/cfn-hup /etc/init.d/cfn-hup", "# cfn-hup", "cat /etc/cfn/cfn-hup.conf",
		},
	} {
		for _, line := range lines {
			var m machine
			if m.noteScript("set -e\n" + line + "\ntrue\n"); m.started != want {
				t.Errorf("%q: want %v", line, want)
			}
		}
	}
}
