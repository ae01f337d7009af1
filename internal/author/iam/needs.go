package iam

import (
	"fmt"
	"slices"

	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/ref"
)

// Need is one permission that the instance's role must have.
type Need struct {
	Action string
	// Resource is an ARN or "*", with IAM's wildcard for all that is not known yet.
	Resource string
	// Value is what the plan says of the resource, and zero if it names none.
	Value plan.Value
	// Path is the spec's key that asks for it, such as steps[0].url.
	Path string
	// Why completes "the role needs it to", as in "download the agent".
	Why string
	// Optional means that a healthy boot can reach SUCCESS without it, or that
	// the value is not known well enough to say that the call is made.
	Optional bool

	grant *grant
	// arn is Resource with a word of package ref for each part that a stack can fill.
	arn string
}

// Needs lists the permissions for liftoff's own calls. A value may be a ref, or
// hold words of package ref, as in a plan that was read from a template.
func Needs(p plan.Plan) []Need {
	s := newSurvey(nil)
	s.plan(p)
	return s.needs
}

// A grant is a statement without its resources.
type grant struct {
	sid     string
	actions []string
}

var (
	download       = &grant{"Download", []string{"s3:GetObject"}}
	readSecrets    = &grant{"ReadSecrets", []string{"secretsmanager:GetSecretValue"}}
	decryptSecrets = &grant{"DecryptSecrets", []string{"kms:Decrypt"}}
	readParameters = &grant{"ReadParameters", []string{"ssm:GetParameter"}}
	checkTargets   = &grant{"CheckTargetHealth", []string{"elasticloadbalancing:DescribeTargetHealth"}}
	reportToS3     = &grant{"ReportToS3", []string{"s3:PutObject"}}
	reportToLogs   = &grant{"ReportToLogs", []string{"logs:CreateLogStream", "logs:PutLogEvents"}}
	completeHook   = &grant{"CompleteLaunchHook", []string{"autoscaling:CompleteLifecycleAction", "autoscaling:RecordLifecycleActionHeartbeat"}}
	findOwnGroup   = &grant{"FindOwnGroup", []string{"autoscaling:DescribeAutoScalingInstances"}}
	markUnhealthy  = &grant{"MarkUnhealthy", []string{"autoscaling:SetInstanceHealth"}}
	discoverStack  = &grant{"DiscoverStack", []string{"ec2:DescribeTags"}}
	signalStack    = &grant{"SignalStack", []string{"cloudformation:SignalResource"}}
)

// IsOwnSid reports whether liftoff gives that name to a statement.
func IsOwnSid(sid string) bool {
	return slices.ContainsFunc([]*grant{
		download, readSecrets, decryptSecrets, readParameters, checkTargets, reportToS3, reportToLogs,
		completeHook, findOwnGroup, markUnhealthy, discoverStack, signalStack,
	}, func(g *grant) bool { return g.sid == sid })
}

// purpose is the part of a Need that says who asks for it.
type purpose struct {
	value     plan.Value
	path, why string
	optional  bool
}

// survey gathers the needs of one plan.
type survey struct {
	// stack is nil for a policy that CloudFormation does not fill.
	stack *Stack
	unknowns
	needs []Need
	notes []string
}

func newSurvey(stack *Stack) *survey { return &survey{stack: stack, unknowns: unknowns{}} }

func (s *survey) allow(g *grant, p purpose, arn string) {
	s.allowAs(g, p, arn, arn)
}

// allowAs is for an ARN whose unknown parts would leave too little of it.
func (s *survey) allowAs(g *grant, p purpose, arn, loosely string) {
	for _, action := range g.actions {
		s.needs = append(s.needs, Need{
			Action: action, Resource: ref.Replace(loosely, "*"), Value: p.value, Path: p.path, Why: p.why, Optional: p.optional, grant: g, arn: arn,
		})
	}
}

func (s *survey) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(s.notes, note) {
		s.notes = append(s.notes, note)
	}
}

func (s *survey) plan(p plan.Plan) {
	const agent = "download the agent"
	s.object(purpose{value: p.Agent.URL, path: "agent.url", why: agent})
	s.object(purpose{value: p.Agent.AMD64.URL, path: "agent.amd64.url", why: agent})
	s.object(purpose{value: p.Agent.ARM64.URL, path: "agent.arm64.url", why: agent})
	s.assets(p.Assets)
	for _, file := range p.Files {
		s.object(purpose{value: file.URL, path: "files", why: "download " + file.Path})
		s.secrets(p, append([]string{file.Secret}, file.Secrets...))
	}
	for i, step := range p.Steps {
		s.object(purpose{value: step.URL, path: fmt.Sprintf("steps[%d].url", i), why: "download the step " + step.Name})
		s.secrets(p, step.Secrets)
	}
	for i, check := range p.Checks {
		if check.TargetGroup.IsSet() {
			s.allow(checkTargets, purpose{value: check.TargetGroup, path: fmt.Sprintf("checks[%d].target_group", i), why: "check the target group"}, "*")
		}
	}
	s.reports(p.Report)
	s.group(p.Signal)
	s.signal(p.Signal)
	if len(s.needs) == 0 {
		s.note("this spec needs no IAM role, and IAM refuses a policy without statements: attach nothing")
	}
}

func (s *survey) assets(prefix plan.Value) {
	// The whole prefix, so that an instance of the last version can still boot during an update.
	patterns := []string{"*"}
	if s.stack != nil && s.stack.Objects != nil {
		patterns = s.stack.Objects
	}
	for _, pattern := range patterns {
		s.folder(download, purpose{value: prefix, path: "assets", why: "download the assets"}, pattern)
	}
}

// reports are optional, since one that cannot be stored fails no boot.
func (s *survey) reports(where plan.Report) {
	const why = "store the report"
	s.folder(reportToS3, purpose{value: where.S3, path: "report.s3", why: why, optional: true}, "i-*.json")
	if where.LogGroup.IsSet() {
		s.allow(reportToLogs, purpose{value: where.LogGroup, path: "report.log_group", why: why, optional: true},
			s.arn("logs", "log-group:"+s.text(where.LogGroup)+":log-stream:i-*"))
	}
}

func (s *survey) group(signal plan.Signal) {
	anyGroup := s.arn("autoscaling", "autoScalingGroup:*:autoScalingGroupName/*")
	if signal.LifecycleHook.IsSet() {
		hook := purpose{path: "signal.lifecycle_hook", why: "complete the launch hook"}
		s.allow(completeHook, hook, anyGroup)
		s.allow(findOwnGroup, hook, "*")
	}
	if signal.MarkUnhealthy {
		s.allow(markUnhealthy, purpose{path: "signal.mark_unhealthy", why: "mark a failed instance unhealthy", optional: true}, anyGroup)
	}
	if (signal.LifecycleHook.IsSet() || signal.MarkUnhealthy) && (s.stack == nil || !s.stack.OwnGroup) {
		s.note("a spec does not name its Auto Scaling group: put the name after autoScalingGroupName/ to narrow the policy")
	}
}

func (s *survey) signal(signal plan.Signal) {
	if signal.Discover && (!signal.Stack.IsSet() || !signal.Resource.IsSet()) {
		s.allow(discoverStack, purpose{path: "signal.discover", why: "find the stack in the instance's tags", optional: true}, "*")
		s.note("with InstanceMetadataTags enabled in the launch template, DiscoverStack can go; no tag's key may then hold a / or a space")
	}
	own := !signal.Stack.IsSet() || signal.Stack.Ref == "AWS::StackId" || signal.Stack.Ref == "AWS::StackName"
	asks := purpose{value: signal.Stack, path: "signal.stack", why: "signal the stack"}
	switch withRole := s.stack != nil && s.stack.SignalsWithRole; {
	case withRole && own:
		s.allow(signalStack, asks, s.named("AWS::StackId"))
	case withRole:
		s.byNameOrARN(signalStack, asks, s.text(signal.Stack), func(name string) string { return s.arn("cloudformation", "stack/"+name+"/*") })
	case !own:
		s.note("an instance signals its own stack without a role; any other stack needs cloudformation:SignalResource")
	}
}
