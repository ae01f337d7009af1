// Package iam works out the least IAM policy that an instance needs for a plan.
package iam

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/s3url"
)

// Policy is an IAM policy document.
type Policy struct {
	Version   string
	Statement []Statement
}

// Statement allows each action on each resource.
type Statement struct {
	Sid      string
	Effect   string
	Action   []string
	Resource []string
}

// For returns the policy, and notes on what a plan cannot tell. A value that is
// still a ref becomes a wildcard. So do the partition, region and account, unless
// the plan gives an ARN.
func For(p plan.Plan) (Policy, []string) {
	w := writer{policy: Policy{Version: "2012-10-17", Statement: []Statement{}}}
	for _, download := range []plan.Download{p.Agent.Download, p.Agent.AMD64, p.Agent.ARM64} {
		w.download(download.URL)
	}
	for _, step := range p.Steps {
		w.download(step.URL)
		for _, name := range step.Secrets {
			w.secret(p.Secrets[name])
		}
	}
	w.reports(p.Report)
	w.signal(p.Signal)
	if len(w.policy.Statement) == 0 {
		w.note("this spec needs no IAM role, and IAM refuses a policy without statements: attach nothing")
	}
	return w.policy, w.notes
}

// ForBottlerocket is the policy for that system's own signal, which always needs the role.
func ForBottlerocket() (Policy, []string) {
	w := writer{policy: Policy{Version: "2012-10-17"}}
	w.allow("SignalStack", "arn:*:cloudformation:*:*:stack/*", "cloudformation:SignalResource")
	w.note("put the stack's name and /* after stack/ to narrow the policy")
	return w.policy, w.notes
}

type writer struct {
	policy Policy
	notes  []string
}

func (w *writer) allow(sid, resource string, actions ...string) {
	i := slices.IndexFunc(w.policy.Statement, func(s Statement) bool { return s.Sid == sid })
	if i < 0 {
		w.policy.Statement = append(w.policy.Statement, Statement{Sid: sid, Effect: "Allow", Action: actions, Resource: []string{resource}})
	} else if statement := &w.policy.Statement[i]; !slices.Contains(statement.Resource, resource) {
		statement.Resource = append(statement.Resource, resource)
	}
}

func (w *writer) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(w.notes, note) {
		w.notes = append(w.notes, note)
	}
}

// pattern matches the value's text or, for a ref, any text.
func (w *writer) pattern(value plan.Value) string {
	if value.Ref == "" {
		return literal(value.Text)
	}
	w.note("nothing fills the reference %q, so a wildcard stands for it; narrow the policy with --set %s=VALUE", value.Ref, value.Ref)
	return "*"
}

// literal keeps IAM from reading text as a wildcard or a variable.
func literal(text string) string {
	return strings.NewReplacer("*", "${*}", "?", "${?}", "$", "${$}").Replace(text)
}

func (w *writer) download(url plan.Value) {
	if url.Ref != "" {
		w.allow("Download", "arn:*:s3:::"+w.pattern(url), "s3:GetObject")
		w.note("if %q is an https URL, it needs no permission", url.Ref)
	} else if object, err := s3url.Parse(url.Text); err == nil {
		w.allow("Download", "arn:*:s3:::"+object.Bucket+"/"+literal(object.Key), "s3:GetObject")
	}
}

func (w *writer) secret(secret plan.Secret) {
	w.note("a secret under a customer managed KMS key also needs kms:Decrypt on that key")
	if secret.SSM.IsSet() {
		w.allow("ReadParameters", w.parameterARN(secret.SSM), "ssm:GetParameter")
		return
	}
	// Secrets Manager ends each ARN with six characters of its own.
	const sid, action, suffix = "ReadSecrets", "secretsmanager:GetSecretValue", "-??????"
	id := w.pattern(secret.SecretsManager)
	if arnFields(id) == nil {
		id = "arn:*:secretsmanager:*:*:secret:" + id
	} else if complete, _ := regexp.MatchString(`-[A-Za-z0-9]{6}$`, id); complete {
		w.allow(sid, id, action)
		return
	}
	w.allow(sid, id+suffix, action)
}

// parameterARN leaves out a version or label, which IAM does not see.
func (w *writer) parameterARN(name plan.Value) string {
	text := w.pattern(name)
	fields := arnFields(text)
	if fields == nil {
		fields = arnFields("arn:*:ssm:*:*:parameter/" + strings.TrimPrefix(text, "/"))
	}
	return strings.Join(fields[:6], ":")
}

// arnFields is nil for what is no ARN. The resource starts in the sixth.
func arnFields(text string) []string {
	if fields := strings.Split(text, ":"); fields[0] == "arn" && len(fields) >= 6 {
		return fields
	}
	return nil
}

func (w *writer) reports(where plan.Report) {
	if where.S3.Ref != "" {
		w.allow("ReportToS3", "arn:*:s3:::"+w.pattern(where.S3)+"/i-*.json", "s3:PutObject")
	} else if prefix, err := s3url.Parse(where.S3.Text); err == nil {
		w.allow("ReportToS3", "arn:*:s3:::"+prefix.Bucket+"/"+literal(prefix.Folder())+"i-*.json", "s3:PutObject")
	}
	if where.LogGroup.IsSet() {
		w.allow("ReportToLogs", "arn:*:logs:*:*:log-group:"+w.pattern(where.LogGroup)+":log-stream:i-*", "logs:CreateLogStream", "logs:PutLogEvents")
	}
}

func (w *writer) signal(signal plan.Signal) {
	const anyGroup = "arn:*:autoscaling:*:*:autoScalingGroup:*:autoScalingGroupName/*"
	if signal.LifecycleHook.IsSet() {
		w.allow("CompleteLaunchHook", anyGroup, "autoscaling:CompleteLifecycleAction", "autoscaling:RecordLifecycleActionHeartbeat")
		w.allow("FindOwnGroup", "*", "autoscaling:DescribeAutoScalingInstances")
	}
	if signal.MarkUnhealthy {
		w.allow("MarkUnhealthy", anyGroup, "autoscaling:SetInstanceHealth")
	}
	if signal.LifecycleHook.IsSet() || signal.MarkUnhealthy {
		w.note("a spec does not name its Auto Scaling group: put the name after autoScalingGroupName/ to narrow the policy")
	}
	if signal.Discover && (!signal.Stack.IsSet() || !signal.Resource.IsSet()) {
		w.allow("DiscoverStack", "*", "ec2:DescribeTags")
		w.note("with InstanceMetadataTags enabled in the launch template, DiscoverStack can go")
	}
	if signal.Stack.IsSet() && signal.Stack.Ref != "AWS::StackId" && signal.Stack.Ref != "AWS::StackName" {
		w.note("an instance signals its own stack without a role; any other stack needs cloudformation:SignalResource")
	}
}
