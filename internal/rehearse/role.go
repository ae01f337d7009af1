package rehearse

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/format/initmeta"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
)

// isPoliced reports whether the template's role holds. Without a plan, the calls are not liftoff's.
func (r *Rehearsal) isPoliced() bool {
	return r.config.Template != nil && r.config.Template.Rights != nil && r.plan.Version > 0
}

// role is nil for an instance that has none. In doubt it allows: a Condition counts
// as met for an Allow, and as not met for a Deny.
func (r *Rehearsal) role() *fakeaws.Role {
	role := &fakeaws.Role{Name: StackName}
	if r.config.Template != nil {
		role.Name = cmp.Or(r.config.Template.RoleName, role.Name)
	}
	if !r.isPoliced() {
		role.Allow = []fakeaws.Permission{{Action: "*"}}
		return role
	}
	rights := r.config.Template.Rights
	if rights.NoProfile {
		return nil
	}
	if rights.Unknown {
		role.Allow = []fakeaws.Permission{{Action: "*"}}
	}
	for _, grant := range rights.Grants {
		switch {
		case !grant.Deny:
			role.Allow = append(role.Allow, r.alsoHere(permissions(grant))...)
		case !grant.Conditional:
			role.Deny = append(role.Deny, r.alsoHere(permissions(grant))...)
		}
	}
	return role
}

// alsoHere makes what is written for the stack's own account and region hold in the stand-in's.
func (r *Rehearsal) alsoHere(written []fakeaws.Permission) []fakeaws.Permission {
	for _, permission := range written {
		if arn, differs := r.config.Published.moved(permission.Resource); differs {
			written = append(written, fakeaws.Permission{Action: permission.Action, Resource: arn})
		}
	}
	return written
}

// roleName takes the metadata's word for a role that is defined elsewhere.
func (t *Template) roleName(values map[string]string) string {
	if t.Rights != nil && len(t.Rights.Roles) > 0 {
		return values[t.Rights.Roles[0].ID]
	}
	for _, resource := range t.Resources {
		for _, entry := range pairsOf(resource.Metadata.Get(initmeta.AuthenticationKey)) {
			if name := entry.Value.Get("roleName"); name != nil {
				return name.Text
			}
		}
	}
	return ""
}

func permissions(grant cfntemplate.Grant) (all []fakeaws.Permission) {
	variable := regexp.MustCompile(`\$\{[^}]*\}`)
	for _, resource := range grant.Resources {
		if !grant.Deny {
			// An ARN that only a deployment knows may be the right one.
			if word := strings.TrimPrefix(resource, "arn:"); ref.Starts(word) && !strings.Contains(word, ":") {
				resource = ref.Replace(word, "*")
			}
			resource = variable.ReplaceAllString(resource, "*")
		}
		for _, action := range grant.Actions {
			all = append(all, fakeaws.Permission{Action: action, Resource: resource})
		}
	}
	return all
}

// roleRemarks say what the role refused, or why it could not be held to its policy.
func (r *Rehearsal) roleRemarks(failed bool) (notes []string) {
	if !r.isPoliced() {
		return nil
	}
	switch rights := r.config.Template.Rights; {
	case rights.NoProfile && failed:
		notes = append(notes, "the template gives the instance no role; build --template --iam adds one if it needs any")
	case rights.Unknown:
		notes = append(notes, "the role has policies that are not written out in the template, so it was allowed all that the template does not deny")
	}
	for _, denied := range r.cloud.Denials() {
		// S3 asks that only to choose its answer for a missing object.
		if note := "the template's role does not allow " + denied.Action + " on " + denied.Resource; denied.Action != "s3:ListBucket" && !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	return notes
}

func ownARN(service, resource string) string {
	return strings.Join([]string{"arn", partition, service, region, accountID, resource}, ":")
}

// secretARN is what a policy has to allow for a secret.
func secretARN(secret plan.Secret) string {
	if name := secret.SSM.Text; name != "" {
		if !strings.HasPrefix(name, "arn:") {
			name = ownARN("ssm", "parameter/"+strings.TrimPrefix(name, "/"))
		}
		// IAM does not see a version or label.
		const arnFields = 6
		fields := strings.Split(name, ":")
		return strings.Join(fields[:min(len(fields), arnFields)], ":")
	}
	const suffix = "-AbCdEf"
	id := secret.SecretsManager.Text
	if !strings.HasPrefix(id, "arn:") {
		return ownARN("secretsmanager", "secret:"+id+suffix)
	}
	if complete, _ := regexp.MatchString(`-[A-Za-z0-9]{6}$`, id); !complete {
		id += suffix
	}
	return id
}

// resourceValues gives the resources that a plan can name the values which their policies are written for.
func resourceValues(template *cfntemplate.Template, evaluator *cfntemplate.Evaluator) map[string]string {
	values := map[string]string{}
	for _, r := range template.Resources {
		name := func(property string) string {
			if given := r.Get("Properties", property); given != nil {
				if cases := evaluator.Text(r, given); len(cases) == 1 && len(cases[0].Data) > 0 {
					return string(cases[0].Data)
				}
			}
			return StackName + "-" + strings.ToLower(r.ID)
		}
		switch r.Type {
		case "AWS::S3::Bucket":
			values[r.ID] = name("BucketName")
			values[r.ID+".Arn"] = "arn:" + partition + ":s3:::" + values[r.ID]
		case "AWS::SecretsManager::Secret":
			values[r.ID] = secretARN(plan.Secret{SecretsManager: plan.Value{Text: name("Name")}})
			values[r.ID+".Id"] = values[r.ID]
		case "AWS::IAM::Role":
			values[r.ID] = name("RoleName")
		case "AWS::SSM::Parameter":
			values[r.ID] = name("Name")
		case "AWS::Logs::LogGroup":
			values[r.ID] = name("LogGroupName")
			values[r.ID+".Arn"] = ownARN("logs", "log-group:"+values[r.ID]+":*")
		case "AWS::ElasticLoadBalancingV2::TargetGroup":
			values[r.ID] = targetGroupARN(name("Name"))
			values[r.ID+".TargetGroupArn"] = values[r.ID]
		case "AWS::AutoScaling::AutoScalingGroup":
			values[r.ID] = StackName
		}
	}
	return values
}

func targetGroupARN(name string) string {
	return ownARN("elasticloadbalancing", "targetgroup/"+name+"/0123456789abcdef")
}
