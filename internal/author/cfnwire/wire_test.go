package cfnwire

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

const script = "#!/bin/sh\n\necho \"a: b\" # <c>\n"

func signalling(resource string) Request {
	return Request{
		UserData: yamlx.Keyed("Fn::Base64", &yamlx.Node{Text: script}),
		Stack:    Setting{Ref: "AWS::StackId"}, Resource: Setting{Text: resource}, Deadline: 10 * time.Minute,
	}
}

type fataler interface {
	Helper()
	Fatalf(format string, args ...any)
}

// mustWire also checks that wiring the result changes nothing.
func mustWire(t fataler, source string, request Request) (string, []Change, diag.Findings) {
	t.Helper()
	wired, changes, findings := Template("t", []byte(source), request)
	if findings.HasErrors() {
		t.Fatalf("%s\nin %q", findings, source)
	}
	if again, more, refusal := Template("t", wired, request); string(again) != string(wired) || len(more) > 0 {
		t.Fatalf("wiring again gives %v %s\n%s\nafter\n%s", more, refusal, again, wired)
	}
	return string(wired), changes, findings
}

// resources makes a template with one resource on each line, from line 2 on.
func resources(lines ...string) string {
	return "Resources:\n  " + strings.NewReplacer(
		"INSTANCE", "Type: "+cfntemplate.Instance, "NODES", "Type: "+cfntemplate.NodeGroup, "GROUP", "Type: "+cfntemplate.Group, "TEMPLATE", "Type: "+cfntemplate.LaunchTemplate,
		"CONFIG", "Type: "+cfntemplate.LaunchConfiguration, "CONDITION", "Type: "+cfntemplate.WaitCondition, "HANDLE", "Type: "+cfntemplate.WaitHandle,
		"FROM_T", "LaunchTemplate: {LaunchTemplateId: !Ref T, Version: !GetAtt T.LatestVersionNumber}",
	).Replace(strings.Join(lines, "\n  ")) + "\n"
}

func TestDecisions(t *testing.T) {
	const (
		holder    = "T: {TEMPLATE}"
		pair      = "R: {GROUP, Properties: {FROM_T, MinSize: 2}}"
		inT       = "T LaunchTemplateData.UserData; "
		policy    = "R ResourceSignal.Count (1); R ResourceSignal.Timeout (PT15M)"
		ownData   = "R UserData; " + policy
		rolling   = "R WaitOnResourceSignals (true); R PauseTime (PT15M)"
		created   = "R ResourceSignal.Count (2); R ResourceSignal.Timeout (PT15M)"
		wholePair = inT + created + "; " + rolling
	)
	refs := func(name string) func(*Request) {
		return func(r *Request) { r.Refs = []Setting{{Ref: name, At: diag.Position{Line: 99}}} }
	}
	deadline := func(d time.Duration) func(*Request) { return func(r *Request) { r.Deadline = d } }
	launcher := func(id string) func(*Request) { return func(r *Request) { r.Launcher = id } }
	byHandle := func(r *Request) { r.Resource, r.Handle = Setting{}, Setting{Ref: "H"} }
	timed := func(timeout string) string {
		return resources("R: {INSTANCE, CreationPolicy: {ResourceSignal: {Timeout: " + timeout + "}}}")
	}
	updated := func(policy string) string {
		return resources(holder, "R: {GROUP, Properties: {FROM_T, MinSize: 2}, UpdatePolicy: "+policy+"}")
	}
	sized := func(properties string) string {
		return resources(holder, "R: {GROUP, Properties: {FROM_T, "+properties+"}}")
	}
	counted := func(count string) string { return strings.Replace(wholePair, "(2)", "("+count+")", 1) }

	for name, test := range map[string]struct {
		template string
		adjust   func(*Request)
		// want is the changes and then the findings; says is a part of the latter, or of the result.
		want, says string
	}{
		"instance":                    {template: resources("R: {INSTANCE}"), want: ownData},
		"instance of a template":      {template: resources(holder, "R: {INSTANCE, Properties: {FROM_T}}"), want: inT + policy},
		"instance that overrides it":  {template: resources(holder, "R: {INSTANCE, Properties: {FROM_T, UserData: old}}"), want: ownData + "; warning wire-replace@3"},
		"instance that shares it":     {template: resources(holder, "R: {INSTANCE, Properties: {FROM_T}}", "S: {INSTANCE, Properties: {FROM_T}}"), want: ownData},
		"instance of a foreign one":   {template: resources("R: {INSTANCE, Properties: {LaunchTemplate: {LaunchTemplateId: lt-1}}}"), want: ownData},
		"group":                       {template: resources(holder, pair), want: wholePair},
		"launch configuration":        {template: resources("T: {CONFIG}", "R: {GROUP, Properties: {LaunchConfigurationName: !Ref T, MinSize: '2'}}"), want: "T UserData; " + created + "; " + rolling},
		"template by name":            {template: resources("T: {TEMPLATE, Properties: {LaunchTemplateName: !Sub 'a${B}'}}", "R: {GROUP, Properties: {MinSize: 2, LaunchTemplate: {LaunchTemplateName: {Fn::Sub: 'a${B}'}, Version: '1'}}}"), want: wholePair + "; warning wire-target@3", says: "stays on one version"},
		"mixed instances":             {template: resources(holder, "U: {TEMPLATE}", "R: {GROUP, Properties: {MinSize: 2, MixedInstancesPolicy: {LaunchTemplate: {LaunchTemplateSpecification: {LaunchTemplateId: !Ref T, Version: !Ref V}, Overrides: [{InstanceType: a}, {LaunchTemplateSpecification: {LaunchTemplateId: !Ref U, Version: !Ref V}}]}}}}"), want: inT + "U LaunchTemplateData.UserData; " + created + "; " + rolling},
		"foreign template":            {template: resources("R: {GROUP, Properties: {LaunchTemplate: {LaunchTemplateId: !ImportValue x}}}"), want: "error wire-target@2", says: "does not define"},
		"shared template":             {template: resources(holder, pair, "S: {GROUP, Properties: {FROM_T}}"), want: "error wire-shared@4"},
		"shared with a fleet":         {template: resources(holder, pair, "S: {Type: AWS::EC2::EC2Fleet, Properties: {LaunchTemplateConfigs: [{LaunchTemplateSpecification: {LaunchTemplateId: !Ref T}}]}}"), want: "error wire-shared@4"},
		"copied by a group":           {template: resources("R: {INSTANCE}", "S: {GROUP, Properties: {InstanceId: !Ref R}}"), want: "error wire-shared@3"},
		"group that copies":           {template: resources("S: {INSTANCE}", "R: {GROUP, Properties: {InstanceId: !Ref S}}"), want: "error wire-target@3", says: "no launch template"},
		"shared but overridden":       {template: resources(holder, pair, "S: {INSTANCE, Properties: {FROM_T, UserData: own}}"), want: wholePair},
		"shared and discovered":       {template: resources(holder, pair, "S: {INSTANCE, Properties: {FROM_T}}"), adjust: func(r *Request) { r.Resource, r.Discover, r.Launcher = Setting{}, true, "T" }, want: wholePair + "; " + strings.ReplaceAll(policy, "R ", "S ")},
		"node group":                  {template: resources(holder, "R: {NODES, Properties: {LaunchTemplate: {Id: !Ref T, Version: !Ref V}}}"), adjust: func(r *Request) { r.ManagedNode = true }, want: inT + "warning wire-wait@3"},
		"node group with an image":    {template: resources("T: {TEMPLATE, Properties: {LaunchTemplateData: {ImageId: ami-1}}}", "R: {NODES, Properties: {LaunchTemplate: {Id: !Ref T, Version: !Ref V}}}"), adjust: func(r *Request) { r.ManagedNode = true }, want: "error wire-target@2; warning wire-wait@3", says: "custom_image: true"},
		"node group with none":        {template: resources(holder, "R: {NODES, Properties: {LaunchTemplate: {Id: !Ref T, Version: !Ref V}}}"), adjust: func(r *Request) { r.ManagedNode, r.CustomImage = true, true }, want: "error wire-target@2; warning wire-wait@3", says: "names none"},
		"node group of another build": {template: resources(holder, "R: {NODES, Properties: {LaunchTemplate: {Id: !Ref T, Version: !Ref V}}}"), want: "error wire-target@3; warning wire-wait@3", says: "eks-managed"},
		"no such resource":            {template: resources("Rr: {INSTANCE}"), want: "error wire-target@0", says: `did you mean "Rr"`},
		"a template as the resource":  {template: resources(holder, pair), adjust: func(r *Request) { r.Resource.Text = "T" }, want: "error wire-target@2", says: "launches from it: R"},
		"another stack":               {template: resources("S: {INSTANCE}"), adjust: func(r *Request) { r.Stack, r.Launcher = Setting{Text: "other"}, "S" }, want: "S UserData"},
		"contrary launcher":           {template: resources("R: {INSTANCE}", "S: {INSTANCE}"), adjust: launcher("S"), want: "error wire-target@2"},
		"no signal":                   {template: timed("PT1M"), adjust: func(r *Request) { r.Resource = Setting{} }, want: "R UserData; warning wire-wait@2"},

		"condition":             {template: resources(holder, "G: {GROUP, Properties: {FROM_T, MinSize: 2}}", "R: {CONDITION}"), want: inT + created},
		"two candidates":        {template: resources("A: {INSTANCE}", "B: {INSTANCE}", "R: {CONDITION}"), want: "error wire-target@3", says: "--launcher"},
		"named candidate":       {template: resources("A: {INSTANCE}", "B: {INSTANCE}", "R: {CONDITION}"), adjust: launcher("B"), want: "B UserData; " + policy},
		"launched too late":     {template: resources("A: {INSTANCE, DependsOn: [R]}", "R: {CONDITION}"), want: "error wire-cycle@2", says: "A needs R"},
		"launcher left waiting": {template: resources("A: {INSTANCE, CreationPolicy: {ResourceSignal: {Count: 1}}}", "R: {CONDITION}"), want: "error wire-wait@2"},
		"handle":                {template: resources(holder, pair, "H: {HANDLE}", "C: {CONDITION, Properties: {Handle: !Ref H}}"), adjust: byHandle, want: inT + "C Count (2); C Timeout (900)"},
		"handle that expires":   {template: resources("A: {INSTANCE}", "H: {HANDLE}", "C: {CONDITION, Properties: {Handle: !Ref H, Timeout: '300'}}"), adjust: byHandle, want: "error wire-timeout@4"},
		"abandoned handle":      {template: resources("R: {INSTANCE, Properties: {UserData: !Sub '${H}'}}", "H: {HANDLE}"), want: ownData + "; warning wire-wait@3; warning wire-replace@2"},
		"no deadline":           {template: resources("R: {INSTANCE}"), adjust: deadline(0), want: ownData},
		"unheard handle":        {template: resources("A: {INSTANCE}", "H: {HANDLE}"), adjust: byHandle, want: "error wire-wait@3"},
		"handle as a resource":  {template: resources("A: {INSTANCE}", "H: {HANDLE}", "R: {CONDITION, Properties: {Handle: !Ref H}}"), want: "error wire-target@4", says: "{handle: {ref: H}}"},

		"desired size":     {template: sized("MinSize: 1, DesiredCapacity: !Ref Size"), want: counted("Size"), says: `"Count": {"Ref": "Size"}`},
		"optional size":    {template: sized("MinSize: 1, DesiredCapacity: !If [Big, 9, !Ref 'AWS::NoValue']"), want: counted("Fn::If"), says: `"Count": {"Fn::If": ["Big", 9, 1]}`},
		"empty group":      {template: sized("MinSize: 0"), want: counted("0")},
		"size in vCPUs":    {template: sized("MinSize: 8, DesiredCapacityType: vcpu"), want: "error wire-count@3"},
		"count too high":   {template: resources("R: {INSTANCE, CreationPolicy: {ResourceSignal: {Count: 2}}}"), want: "error wire-count@2"},
		"count left stale": {template: resources(holder, "R: {GROUP, Properties: {FROM_T, MinSize: !Ref N}, CreationPolicy: {ResourceSignal: {Count: 2, Timeout: PT1H}}}"), want: inT + rolling + "; warning wire-count@3"},

		"ample timeout":        {template: timed("PT1H30M"), want: "R UserData"},
		"equal timeout":        {template: timed("PT600S"), want: "error wire-timeout@2", says: "PT600S would expire before the agent's deadline of 10m"},
		"tight timeout":        {template: timed("PT10M5S"), want: "R UserData; warning wire-timeout@2"},
		"timeout past limit":   {template: timed("PT13H"), want: "error wire-timeout@2"},
		"short in one branch":  {template: timed("!If [A, PT1H, PT5M]"), want: "error wire-timeout@2"},
		"short by default":     {template: timed("!Ref P") + "Parameters:\n  P: {Type: String, Default: PT5M}\n", want: "error wire-timeout@4"},
		"short when built":     {template: timed("!Sub 'PT${P}M'") + "Parameters:\n  P: {Type: Number, Default: 5}\n", want: "error wire-timeout@2"},
		"unknown timeout":      {template: timed("!Ref P") + "Parameters:\n  P: {Type: String}\n", want: "R UserData; warning wire-timeout@2"},
		"deadline near limit":  {template: resources(holder, pair), adjust: deadline(57*time.Minute + time.Second), want: strings.Replace(strings.Replace(wholePair, "PT15M", "PT1H3M", 1), "PT15M", "PT1H", 1)},
		"deadline past pause":  {template: resources(holder, pair), adjust: deadline(time.Hour), want: "error wire-timeout@3", says: "PauseTime can be at most 1h"},
		"deadline past any":    {template: resources("R: {INSTANCE}"), adjust: deadline(12 * time.Hour), want: "error wire-timeout@2"},
		"short pause":          {template: updated("{AutoScalingRollingUpdate: {PauseTime: PT30S}}"), want: "error wire-timeout@3"},
		"wait turned off":      {template: updated("{AutoScalingRollingUpdate: {WaitOnResourceSignals: 'false'}}"), want: inT + created + "; warning wire-wait@3"},
		"replacing update":     {template: updated("{AutoScalingReplacingUpdate: {WillReplace: true}}"), want: inT + created},
		"instance refresh":     {template: updated("{AutoScalingInstanceRefresh: {Strategy: Rolling}}"), want: inT + created + "; warning wire-wait@3"},
		"complete chosen wait": {template: updated("{AutoScalingRollingUpdate: !If [A, {WaitOnResourceSignals: true, PauseTime: PT1H}, !Ref 'AWS::NoValue']}"), want: inT + created},
		"chosen wait":          {template: updated("!If [A, {}, {}]"), want: "error wire-shape@3; error wire-shape@3"},

		"sound refs":       {template: resources("R: {INSTANCE}", "B: {Type: X, Properties: {A: !Sub ['${R}', {R: x}]}}"), adjust: refs("B.Arn"), want: ownData},
		"missing ref":      {template: resources("R: {INSTANCE}") + "Parameters: {Port: {Type: Number}}", adjust: refs("Prot"), want: "error wire-ref@99", says: `did you mean "Port"`},
		"generated ref":    {template: resources("R: {INSTANCE}") + "Transform: AWS::Serverless-2016-10-31", adjust: refs("FnRole"), want: ownData + "; warning wire-ref@99"},
		"NoEcho ref":       {template: resources("R: {INSTANCE}") + "Parameters: {P: {Type: String, NoEcho: 'true'}}", adjust: refs("P"), want: "error wire-ref@3"},
		"list ref":         {template: resources("R: {INSTANCE}") + "Parameters: {P: {Type: CommaDelimitedList}}", adjust: refs("P"), want: "error wire-ref@3"},
		"ref to itself":    {template: resources("R: {INSTANCE}"), adjust: refs("R.PrivateIp"), want: "error wire-cycle@99"},
		"ref round a loop": {template: resources(holder, pair, "A: {Type: X, Properties: {B: !Sub '${R}'}}"), adjust: refs("A"), want: "error wire-cycle@99", says: "T needs A, which needs R, which needs T"},

		"shared by an anchor": {template: resources("R: {INSTANCE, Properties: &p {A: b}}", "S: {INSTANCE, Properties: *p}"), want: "error wire-shape@2"},
		"behind an alias":     {template: resources("S: {INSTANCE, Properties: &p {A: b}}", "R: {INSTANCE, Properties: *p}"), want: "error wire-shape@3"},
		"chosen properties":   {template: resources("R: {INSTANCE, Properties: !If [A, {}, {}]}"), want: "error wire-shape@2", says: "inside Fn::If"},
	} {
		t.Run(name, func(t *testing.T) {
			request := signalling("R")
			if test.adjust != nil {
				test.adjust(&request)
			}
			wired, changes, findings := Template("t", []byte(test.template), request)
			if findings.HasErrors() != (wired == nil) {
				t.Errorf("output and errors go together:\n%s%s", findings, wired)
			}
			var got []string
			short := strings.NewReplacer(": added", "", ": replaced", "", "Properties.", "", "CreationPolicy.", "", "UpdatePolicy.AutoScalingRollingUpdate.", "")
			for _, change := range changes {
				got = append(got, short.Replace(change.Text))
			}
			for _, f := range findings {
				got = append(got, fmt.Sprintf("%s %s@%d", f.Severity, f.Rule, f.Line))
			}
			if strings.Join(got, "; ") != test.want || !strings.Contains(findings.String()+string(wired), test.says) {
				t.Errorf("got  %s\nwant %s, and %q in\n%s%s", strings.Join(got, "; "), test.want, test.says, findings, wired)
			}
			if wired != nil {
				mustWire(t, test.template, request)
			}
		})
	}
}
