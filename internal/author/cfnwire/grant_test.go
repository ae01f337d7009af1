package cfnwire

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

func downloading(resource string, url plan.Value) Request {
	request := signalling(resource)
	request.Grant = &Grant{Plan: plan.Plan{Steps: []plan.Step{{URL: url}}}}
	return request
}

var appURL = plan.Value{Text: "s3://files/app.sh"}

func withIAM(lines ...string) string {
	return strings.NewReplacer("ROLE", "Type: "+cfntemplate.RoleType, "PROFILE", "Type: "+cfntemplate.ProfileType).Replace(resources(lines...))
}

func TestGrant(t *testing.T) {
	const (
		role, profile = "A: {ROLE}", "P: {PROFILE, Properties: {Roles: [!Ref A]}}"
		group         = "R: {GROUP, Properties: {FROM_T, MinSize: 2}}"
		policy        = "RBootPolicy; R DependsOn"
		toA           = `[{"Ref":"A"}]`
	)
	template := func(id, profile string) string {
		return id + ": {TEMPLATE, Properties: {LaunchTemplateData: {IamInstanceProfile: " + profile + "}}}"
	}
	instance := func(profile string) string { return "R: {INSTANCE, Properties: {IamInstanceProfile: " + profile + "}}" }
	nodes := func(role string) string {
		return "R: {NODES, Properties: {NodeRole: " + role + ", LaunchTemplate: {Id: !Ref T, Version: !Ref V}}}"
	}
	managed := func(r *Request) { r.ManagedNode = true }
	for name, test := range map[string]struct {
		template string
		adjust   func(*Request)
		// want is the changes that concern roles, and then the errors. roles are the policy's.
		want, roles, says string
	}{
		"bare instance":        {template: withIAM("R: {INSTANCE}"), want: "RRole; RProfile; R IamInstanceProfile; " + policy, roles: `[{"Ref":"RRole"}]`},
		"bare launch template": {template: withIAM("T: {TEMPLATE}", group), want: "TRole; TProfile; T IamInstanceProfile; " + policy, roles: `[{"Ref":"TRole"}]`, says: `"Arn": {"Fn::GetAtt": ["TProfile", "Arn"]}`},
		"bare configuration":   {template: withIAM("T: {CONFIG}", "R: {GROUP, Properties: {LaunchConfigurationName: !Ref T, MinSize: 1}}"), want: "TRole; TProfile; T IamInstanceProfile; " + policy, roles: `[{"Ref":"TRole"}]`},
		"shared bare template": {template: withIAM("T: {TEMPLATE}", "R: {INSTANCE, Properties: {FROM_T}}", "S: {INSTANCE, Properties: {FROM_T}}"), want: "RRole; RProfile; R IamInstanceProfile; " + policy, roles: `[{"Ref":"RRole"}]`},
		"names that are taken": {template: withIAM("R: {INSTANCE}", "RRole: {ROLE}", "RBootPolicy: {Type: 'AWS::IAM::Policy'}"), want: "RRole2; RProfile; R IamInstanceProfile; RBootPolicy2; R DependsOn"},
		"under a condition":    {template: withIAM("R: {INSTANCE, Condition: Big}"), want: "RRole; RProfile; R IamInstanceProfile; " + policy, says: "Policy\n    Condition: Big"},
		"own profile":          {template: withIAM(instance("!Ref P"), profile, role), want: policy, roles: toA},
		"profile by name":      {template: withIAM(instance("web"), "P: {PROFILE, Properties: {InstanceProfileName: web, Roles: [!Ref A]}}", role), want: policy, roles: toA},
		"template's profile":   {template: withIAM(template("T", "{Arn: !GetAtt P.Arn}"), group, profile, role), want: policy, roles: toA},
		"inherited profile":    {template: withIAM(template("T", "{Name: !Ref P}"), "R: {INSTANCE, Properties: {FROM_T, UserData: x}}", profile, role), want: policy, roles: toA},
		"chosen profile":       {template: withIAM(instance("!If [Big, !Ref P, !Ref Q]"), profile, role, "Q: {PROFILE, Properties: {Roles: [!Ref B]}}", "B: {ROLE}"), want: policy, roles: `[{"Fn::If":["Big",{"Ref":"A"},{"Ref":"B"}]}]`},
		"role from elsewhere":  {template: withIAM(instance("!Ref P"), "P: {PROFILE, Properties: {Roles: [!ImportValue x]}}"), want: policy, roles: `[{"Fn::ImportValue":"x"}]`, says: "liftoff-${AWS::StackName}"},
		"earlier dependency":   {template: withIAM("R: {INSTANCE, DependsOn: A, Properties: {IamInstanceProfile: !Ref P}}", profile, role), want: policy, says: `["A", "RBootPolicy"]`},
		"node group":           {template: withIAM("T: {TEMPLATE}", nodes("!GetAtt A.Arn"), role), adjust: managed, want: policy, roles: toA},
		"node that signals": {
			template: withIAM("T: {TEMPLATE}", nodes("!GetAtt A.Arn"), role, "C: {CONDITION, CreationPolicy: {ResourceSignal: {Count: 1}}}"),
			adjust:   func(r *Request) { r.ManagedNode, r.Resource.Text = true, "C" }, want: policy, says: "cloudformation:SignalResource",
		},
		"nothing needed": {template: withIAM(instance("!ImportValue x")), adjust: func(r *Request) { r.Grant.Plan = plan.Plan{} }, says: "adds nothing"},

		"parameter":         {template: withIAM(instance("!Ref Given")) + "Parameters: {Given: {Type: String}}", want: "wire-role@2", says: "is the parameter Given"},
		"import":            {template: withIAM(template("T", "{Name: !ImportValue x}"), group), want: "wire-role@2", says: "is an import"},
		"optional profile":  {template: withIAM(instance("!If [Big, !Ref P, !Ref 'AWS::NoValue']"), profile, role), want: "wire-role@2", says: "every branch"},
		"foreign template":  {template: withIAM("R: {INSTANCE, Properties: {LaunchTemplate: {LaunchTemplateId: lt-1}}}"), want: "wire-role@2"},
		"foreign node role": {template: withIAM("T: {TEMPLATE}", nodes("'arn:aws:iam::1:role/x'")), adjust: managed, want: "wire-role@3"},
		"cycle": {
			template: withIAM("R: {INSTANCE}", "B: {Type: X, DependsOn: R}"), adjust: func(r *Request) { *r = downloading("R", plan.Value{Ref: "B"}) },
			want: "wire-cycle@2", says: "RBootPolicy needs B, which needs R, which needs RBootPolicy",
		},
	} {
		t.Run(name, func(t *testing.T) {
			request := downloading("R", appURL)
			if test.adjust != nil {
				test.adjust(&request)
			}
			wired, changes, findings := Template("t", []byte(test.template), request)
			var got []string
			for _, change := range changes {
				if text, _, _ := strings.Cut(strings.Replace(change.Text, ": added", "", 1), " ("); !strings.Contains(text, ".") {
					got = append(got, text)
				}
			}
			for _, f := range findings {
				if f.Severity == diag.Error {
					got = append(got, fmt.Sprintf("%s@%d", f.Rule, f.Line))
				}
			}
			if strings.Join(got, "; ") != test.want || !strings.Contains(findings.String()+string(wired), test.says) {
				t.Fatalf("got  %s\nwant %s, and %q in\n%s%s", strings.Join(got, "; "), test.want, test.says, findings, wired)
			}
			if wired != nil {
				mustWire(t, test.template, request)
			}
			if result, _ := parse("t", string(wired)); test.roles != "" {
				if roles := string(cfntemplate.LongForm(result.Resource("RBootPolicy").Get("Properties", "Roles")).JSON()); roles != test.roles {
					t.Errorf("the policy is on %s, want %s", roles, test.roles)
				}
			}
		})
	}
}

func TestGrantRenewsOnlyItsOwnStatements(t *testing.T) {
	const role = "  A: {Type: 'AWS::IAM::Role', Properties: {Policies: [{PolicyName: mine, PolicyDocument: {Statement: [{Sid: Download}]}}]}} # mine\n"
	first, _, _ := mustWire(t, withIAM("R: {INSTANCE, Properties: {IamInstanceProfile: !Ref P}}", "P: {PROFILE, Properties: {Roles: [!Ref A]}}")+role, downloading("R", appURL))
	edited := strings.Replace(first, "          - Sid: Download\n", "          - {Sid: Mine, Effect: Allow, Action: 'sqs:*', Resource: '*'}\n          - Sid: Download\n", 1)
	if again, _, _ := mustWire(t, edited, downloading("R", appURL)); edited == first || again != edited {
		t.Errorf("a statement of the user's is a reason for a change:\n%s", again)
	}
	second, _, _ := mustWire(t, edited, downloading("R", plan.Value{Text: "s3://files/new.sh"}))
	if !strings.Contains(second, role) || !strings.Contains(second, "sqs:*") || !strings.Contains(second, "files/new.sh") || strings.Contains(second, "app.sh") {
		t.Error(second)
	}
	if _, _, findings := mustWire(t, first, downloading("R", plan.Value{})); !strings.Contains(findings.String(), "no longer needs RBootPolicy") {
		t.Error(findings)
	}
}

func TestSeveralRequests(t *testing.T) {
	source := []byte(resources("A: {INSTANCE}", "B: {INSTANCE}", "C: {CONDITION}"))
	to := func(resource, launcher, mention string) Request {
		request := downloading(resource, appURL)
		request.Launcher, request.UserData = launcher, yamlx.Keyed("Fn::Sub", yamlx.Plain("x${"+mention+"}"))
		return request
	}
	wired, _, findings := Template("t", source, to("A", "", "B"), to("B", "", "AWS::Region"))
	if strings.Count(string(wired), "PolicyName: liftoff-") != 2 {
		t.Errorf("%s%s", findings, wired)
	}
	for want, requests := range map[string][]Request{
		"two specs would set the user data of A":                       {to("A", "", "B"), to("A", "", "B")},
		"two specs would set CreationPolicy.ResourceSignal.Count of C": {to("C", "A", "AWS::Region"), to("C", "B", "AWS::Region")},
		"A needs B, which needs A":                                     {to("A", "", "B"), to("B", "", "A")},
	} {
		if wired, _, findings := Template("t", source, requests...); wired != nil || !strings.Contains(findings.String(), want) {
			t.Errorf("want %q in %s", want, findings)
		}
	}
}

func TestDeadline(t *testing.T) {
	request := signalling("R")
	request.Deadline = plan.DefaultTimeout
	for wait, want := range map[string]time.Duration{
		"PT1H": 30 * time.Minute, "PT31M": 30 * time.Minute, "PT30M": 25 * time.Minute, "PT15M": 10 * time.Minute, "PT5M": 4 * time.Minute,
		"PT2M": time.Minute, "PT30S": 30 * time.Minute, "!Ref P": 15 * time.Minute, "!If [A, PT1H, PT900S]": 10 * time.Minute,
	} {
		source := resources("T: {TEMPLATE}", "R: {GROUP, Properties: {FROM_T, MinSize: 1}, CreationPolicy: {ResourceSignal: {Timeout: "+wait+"}}}") + "Parameters: {P: {Type: String, Default: PT20M}}"
		fitted := request
		if fitted.Deadline = Deadline("t", []byte(source), request); fitted.Deadline != want {
			t.Errorf("%s: got %s, want %s", wait, fitted.Deadline, want)
		}
		if wait == "PT30S" {
			continue
		}
		wired, _, findings := mustWire(t, source, fitted)
		if again := Deadline("t", []byte(wired), request); again != want || len(findings) > 0 {
			t.Errorf("%s: once wired it gives %s\n%s", wait, again, findings)
		}
	}
}
