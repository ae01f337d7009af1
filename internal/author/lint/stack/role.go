package stack

import (
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/author/iam"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

func (c *checker) rightsOf(launcher *cfntemplate.Resource) cfntemplate.Rights {
	rights, read := c.rights[launcher]
	if !read {
		rights = c.evaluator.Rights(launcher)
		c.rights[launcher] = rights
	}
	return rights
}

// checkRole gives one finding for each key of the plan that the role cannot serve.
func (c *checker) checkRole(d deployment, launcher *cfntemplate.Resource) {
	told := map[string]bool{}
	for _, need := range iam.Needs(d.plan) {
		if told[need.Path+need.Why] || !c.isCalled(need, launcher) {
			continue
		}
		switch rights := c.rightsOf(launcher); {
		case rights.NoProfile:
			c.report(c.weigh(need, launcher), d.keyAt(need.Path), "build with --template and --iam, which add a role and a profile",
				"%s has no IamInstanceProfile, and needs a role with %s to %s", launcher.ID, need.Action, need.Why)
		case !rights.Unknown && len(rights.Roles) > 0 && !c.mayGrant(rights, need) && !c.hasResourcePolicy(need):
			c.report(rule.MissingPermission, d.keyAt(need.Path), "build with --template and --iam, or add what liftoff iam prints",
				"the role %s does not allow %s on %s, which %s needs to %s", rights.Roles[0].ID, need.Action, c.resourceOf(need), launcher.ID, need.Why)
		default:
			continue
		}
		told[need.Path+need.Why] = true
	}
}

func (c *checker) resourceOf(need iam.Need) string {
	if ref.In(need.Value.Text) {
		return need.Value.Text
	}
	return need.Resource
}

// isCalled is false where the template makes the call needless, or the plan does not show that it is made.
func (c *checker) isCalled(need iam.Need, launcher *cfntemplate.Resource) bool {
	switch need.Action {
	case "ec2:DescribeTags":
		options, complete := launcher.Setting("MetadataOptions")
		return complete && !slices.ContainsFunc(options, func(n *yamlx.Node) bool {
			tags := n.Get("InstanceMetadataTags")
			return cfntemplate.IsFunction(n) || tags != nil && cfntemplate.Literal(tags) != "disabled"
		})
	case "s3:GetObject":
		return need.Path == "assets" || !ref.Starts(need.Value.Text) // That may be an https URL.
	case "kms:Decrypt":
		return false // A key's own policy decides.
	}
	return true
}

// weigh makes it an error only if the boot cannot succeed without the call.
func (c *checker) weigh(need iam.Need, launcher *cfntemplate.Resource) rule.Rule {
	if need.Optional {
		return rule.NoInstanceProfile.AsWarning()
	}
	// An image that has the agent does not download it.
	if sure, _ := c.stockImage(launcher); strings.HasPrefix(need.Path, "agent") && sure != surely {
		return rule.NoInstanceProfile.AsWarning()
	}
	return rule.NoInstanceProfile
}

func (c *checker) mayGrant(rights cfntemplate.Rights, need iam.Need) bool {
	allowed := false
	for _, grant := range rights.Grants {
		if grant.Deny {
			continue
		}
		grant.Resources = slices.DeleteFunc(slices.Clone(grant.Resources), func(pattern string) bool {
			return c.nameOthers(pattern, need.Value.Text) || c.missesNewBucket(pattern, need.Value.Text)
		})
		allowed = allowed || grant.MayCover(need.Action, need.Resource)
	}
	return allowed
}

// nameOthers reports whether two texts each refer to one resource of the template, and those are two of a type.
func (c *checker) nameOthers(a, b string) bool {
	x, y := c.resourcesIn(a), c.resourcesIn(b)
	return len(x) == 1 && len(y) == 1 && x[0] != y[0] && x[0].Is(y[0].Type) && x[0].Is(bucket, secret, logGroup, "AWS::SSM::Parameter")
}

// missesNewBucket reports whether a pattern spells a bucket's name out, and the URL is in one whose name CloudFormation makes up.
func (c *checker) missesNewBucket(pattern, url string) bool {
	host := func(text, before string) string {
		_, rest, _ := strings.Cut(text, before)
		name, _, _ := strings.Cut(rest, "/")
		return name
	}
	spelt, r := host(pattern, ":s3:::"), c.template.Resource(c.evaluator.Name(host(url, "s3://")))
	return r.Is(bucket) && r.Get("Properties", "BucketName") == nil && spelt != "" && !ref.In(spelt) && !strings.ContainsAny(spelt, "*?$")
}

func (c *checker) resourcesIn(text string) (found []*cfntemplate.Resource) {
	ref.ReplaceFunc(text, func(word string) string {
		if r := c.template.Resource(cfntemplate.LogicalID(c.evaluator.Name(word))); r != nil {
			found = append(found, r)
		}
		return word
	})
	return found
}

// hasResourcePolicy reports whether the template may give the right from the other side.
func (c *checker) hasResourcePolicy(need iam.Need) bool {
	service, _, _ := strings.Cut(need.Action, ":")
	policyType := map[string]string{"s3": "AWS::S3::BucketPolicy", "secretsmanager": "AWS::SecretsManager::ResourcePolicy"}[service]
	return slices.ContainsFunc(c.byType[policyType], func(policy *cfntemplate.Resource) bool {
		for node := range policy.Node.All() {
			if node.Text == "Allow" {
				return true
			}
		}
		return false
	})
}

// checkMembership is for user data that signals a resource. Only an instance of the stack may do so without a role.
func (c *checker) checkMembership(u *cfntemplate.UserData, at diag.Position) {
	const action = "cloudformation:SignalResource"
	for _, launcher := range u.Launchers {
		if !launcher.Is(cfntemplate.NodeGroup) || c.mayGrant(c.rightsOf(launcher), iam.Need{Action: action, Resource: "*"}) {
			continue
		}
		c.report(rule.SignalFromOutside, at, "signal a wait condition handle, or give the node role "+action+" on the stack",
			"EKS launches the nodes of %s, so CloudFormation may not take them for the stack's own, and then refuses their signals", launcher.ID)
	}
}
