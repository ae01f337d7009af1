package stack

import (
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/rule"
)

const (
	bucket       = "AWS::S3::Bucket"
	logGroup     = "AWS::Logs::LogGroup"
	secret       = "AWS::SecretsManager::Secret"
	targetGroup  = "AWS::ElasticLoadBalancingV2::TargetGroup"
	loadBalancer = "AWS::ElasticLoadBalancingV2::LoadBalancer"
	listener     = "AWS::ElasticLoadBalancingV2::Listener"
	ssmParameter = "AWS::SSM::Parameter"
)

func (c *checker) checkAttributes(d deployment) {
	seen := map[string]bool{}
	for _, use := range d.value.References {
		id, attribute, dotted := strings.Cut(use.Name, ".")
		r := c.template.Resource(id)
		if !dotted || r == nil || seen[use.Name] {
			continue
		}
		seen[use.Name] = true
		if r.MayHaveAttribute(attribute) {
			continue
		}
		known, complete := r.Attributes()
		hint := "refer to " + id + " itself"
		if meant := wording.Closest(attribute, known); meant != "" {
			hint = "did you mean " + id + "." + meant + "?"
		} else if len(known) > 0 {
			hint += ", or to one of " + strings.Join(slices.DeleteFunc(known, func(name string) bool { return strings.HasSuffix(name, "*") }), ", ")
		}
		if complete {
			c.report(rule.UnknownAttribute, d.refAt(use), hint, "%s is an %s, which has no attribute %s", id, r.Type, attribute)
		} else {
			c.report(rule.UnknownAttribute.AsWarning(), d.refAt(use), hint, "%s is an %s, which is not known to have the attribute %s", id, r.Type, attribute)
		}
	}
}

// checkKinds looks for a reference that gives another kind of text than its key takes.
func (c *checker) checkKinds(d deployment) {
	plan.WalkValues(&d.plan, func(path string, value *plan.Value) {
		if !ref.In(value.Text) {
			return
		}
		name := c.evaluator.Name(value.Text)
		r := c.template.Resource(cfntemplate.LogicalID(name))
		switch {
		case path == "report.s3" || path == "assets" || strings.HasSuffix(path, ".url"):
			c.checkLocation(d, path, value.Text)
		case path == "report.log_group" && r.Is(logGroup) && name == r.ID+".Arn":
			c.report(rule.WrongReference, d.keyAt(path), "write {ref: "+r.ID+"}", "%s takes a log group's name, and %s is its ARN", path, name)
		case strings.HasSuffix(path, ".secretsmanager") && r.Is(ssmParameter) && name == r.ID:
			c.report(rule.WrongReference, d.keyAt(path), "write ssm in the place of secretsmanager", "%s is an %s, which Secrets Manager does not hold", name, r.Type)
		case strings.HasSuffix(path, ".target_group") && r.Is(bucket, loadBalancer, listener) && name == r.ID:
			c.report(rule.WrongReference, d.keyAt(path), "refer to an "+targetGroup, "%s takes a target group's ARN, and %s is an %s", path, name, r.Type)
		case strings.HasSuffix(path, ".target_group") && r.Is(targetGroup) && name != r.ID && name != r.ID+".TargetGroupArn":
			c.report(rule.WrongReference, d.keyAt(path), "write {ref: "+r.ID+"}", "%s takes a target group's ARN, which %s is not", path, name)
		case strings.HasSuffix(path, ".target_group") && r.Is(targetGroup):
			c.checkAttached(d, path, r)
		}
	})
}

// checkAttached only warns, since a script may register the instance itself.
func (c *checker) checkAttached(d deployment, path string, targets *cfntemplate.Resource) {
	for _, launcher := range d.Launchers {
		attached := cfntemplate.Mentions(launcher.Get("Properties"))
		if launcher.Is(cfntemplate.Group) && !slices.Contains(attached, targets.ID) {
			c.report(rule.WrongReference.AsWarning(), d.keyAt(path), "add "+targets.ID+" to the TargetGroupARNs of "+launcher.ID,
				"%s is not attached to %s, so its instances never become healthy there", launcher.ID, targets.ID)
		}
	}
}

// checkLocation is for a key that takes a URL.
func (c *checker) checkLocation(d deployment, path, text string) {
	rest, hasScheme := strings.CutPrefix(text, "s3://")
	first, _, _ := strings.Cut(rest, "/")
	name := c.evaluator.Name(first)
	id := cfntemplate.LogicalID(name)
	hint := `write {sub: "s3://${` + id + `}/PATH"}`
	isBucket, parameter := c.template.Resource(id).Is(bucket), c.template.Parameters[name]
	switch fallback := cfntemplate.Literal(parameter.Default); {
	case isBucket && name == id && !hasScheme:
		c.report(rule.WrongReference, d.keyAt(path), hint, "%s takes a URL, and %s gives the bucket's bare name", path, id)
	case isBucket && name == id+".Arn", isBucket && strings.HasSuffix(name, "DomainName"):
		c.report(rule.WrongReference, d.keyAt(path), hint, "%s takes a URL with the bucket's name, which %s is not", path, name)
	case !hasScheme && parameter.Type == "String" && fallback != "" && !strings.Contains(fallback, "://"):
		c.report(rule.WrongReference.AsWarning(), d.keyAt(path), hint, "%s takes a URL, and the Default of %s is none", path, id)
	}
}
