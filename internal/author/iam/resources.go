package iam

import (
	"regexp"
	"strings"

	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/s3url"
)

// text is a value as part of an ARN, with a word for each part that is not known yet.
func (s *survey) text(value plan.Value) string {
	if value.Ref == "" {
		return literal(value.Text)
	}
	switch name := cfntemplate.Referent(value.Function()); {
	case s.stack != nil:
	case name != "":
		s.note("nothing fills the reference %q, so a wildcard stands for it; narrow the policy with --set %s=VALUE, or with --format cloudformation", name, name)
	default:
		s.note("a wildcard stands for what only a stack knows; narrow the policy with --format cloudformation")
	}
	return literal(s.flatten(value.Expr()))
}

// literal keeps IAM from reading text as a wildcard or a variable.
func literal(text string) string {
	return strings.NewReplacer("*", "${*}", "?", "${?}", "$", "${$}").Replace(text)
}

// arn is that of a resource in the instance's own region and account.
func (s *survey) arn(service, resource string) string {
	return s.arnIn(s.named("AWS::AccountId"), service, resource)
}

func (s *survey) arnIn(account, service, resource string) string {
	return strings.Join([]string{"arn", s.named("AWS::Partition"), service, s.named("AWS::Region"), account, resource}, ":")
}

func (s *survey) s3ARN(path string) string {
	return "arn:" + s.named("AWS::Partition") + ":s3:::" + path
}

// object allows a download, unless its URL is plainly not S3's.
func (s *survey) object(p purpose) {
	url := s.text(p.value)
	if object, err := s3url.Parse(url); err == nil {
		s.allow(download, p, s.s3ARN(object.Bucket+"/"+object.Key))
	} else if ref.Starts(url) && !strings.HasPrefix(s.presumed(url), "http") {
		p.optional = true
		s.allow(download, p, s.s3ARN(s.field(url, "://")))
		s.note("if %s is an https URL, it needs no permission", p.path)
	}
}

// folder allows the objects of a pattern below an s3:// prefix.
func (s *survey) folder(g *grant, p purpose, pattern string) {
	url := s.text(p.value)
	if prefix, err := s3url.Parse(url); err == nil {
		s.allow(g, p, s.s3ARN(prefix.Bucket+"/"+prefix.Folder()+pattern))
	} else if ref.Starts(url) {
		// What lies between the two pairs of slashes has neither the scheme nor a last slash.
		s.allow(g, p, s.s3ARN(s.field(url+"//", "//")+"/"+pattern))
	}
}

func (s *survey) secrets(p plan.Plan, names []string) {
	for _, name := range names {
		asks := purpose{path: "secrets." + name, why: "fetch the secret " + name}
		notes := s.notes
		switch secret := p.Secrets[name]; {
		case secret.SSM.IsSet():
			asks.value = secret.SSM
			s.parameter(asks, s.text(secret.SSM))
		case secret.SecretsManager.IsSet():
			asks.value = secret.SecretsManager
			s.secret(asks, s.text(secret.SecretsManager))
		}
		if s.stack == nil {
			continue
		}
		if key, isVouchedFor := s.stack.Keys[name]; isVouchedFor {
			s.notes = notes // They are doubts about the address and the key.
			if key.IsSet() {
				s.allow(decryptSecrets, asks, s.text(key))
			}
		}
	}
}

const keyNote = "a secret under a customer managed KMS key also needs kms:Decrypt on that key"

func (s *survey) secret(p purpose, id string) {
	// Secrets Manager ends each ARN with six characters of its own.
	const suffix = "-??????"
	complete, _ := regexp.MatchString(`-[A-Za-z0-9]{6}$`, id)
	switch isARN := arnFields(id) != nil; {
	case isARN && !complete && endsUnknown(id):
		p.optional = true // Only one of the two.
		s.allow(readSecrets, p, id)
		fallthrough
	case isARN && !complete:
		s.allow(readSecrets, p, id+suffix)
	default:
		s.byNameOrARN(readSecrets, p, id, func(name string) string { return s.arn("secretsmanager", "secret:"+name+suffix) })
	}
	s.secretKey(p, id)
}

// secretKey allows the key of a secret, where the template has both.
func (s *survey) secretKey(p purpose, id string) {
	secret := s.resource(id)
	if !secret.Is(secretType) {
		s.note(keyNote)
		return
	}
	keyID := secret.Get("Properties", "KmsKeyId")
	if key := s.stack.Template.Resource(cfntemplate.LogicalID(cfntemplate.Referent(keyID))); key.Is("AWS::KMS::Key") {
		s.allow(decryptSecrets, p, s.named(key.ID+".Arn"))
	} else if !cfntemplate.IsAbsent(keyID) {
		s.note(keyNote)
	}
}

// byNameOrARN allows a resource that an API takes in either form.
func (s *survey) byNameOrARN(g *grant, p purpose, id string, arnOf func(name string) string) {
	switch presumed := s.presumed(id); {
	case arnFields(id) != nil:
		s.allow(g, p, id)
	case !isWord(id) || s.stack == nil:
		s.allow(g, p, arnOf(id))
	case s.stack.Template == nil && g == readSecrets:
		s.note("%s must come to a complete ARN, as the Ref of a secret does; build --template --iam also takes a name", p.path)
		s.allowAs(g, p, id, arnOf(id))
	case strings.HasPrefix(presumed, "arn:"):
		s.allowAs(g, p, id, arnOf(id))
	case !ref.Starts(presumed):
		s.allow(g, p, arnOf(id))
	default:
		// The first ARN in this text is the value if that is one, and else the one made from it.
		s.allowAs(g, p, "arn:"+s.field(id+arnOf(id), "arn:"), arnOf(id))
	}
}

func (s *survey) parameter(p purpose, name string) {
	s.note(keyNote)
	if fields := arnFields(name); fields != nil {
		s.allow(readParameters, p, strings.Join(fields[:6], ":"))
		return
	}
	name, _, _ = strings.Cut(name, ":") // IAM does not see a version or label.
	path := "parameter/" + strings.TrimPrefix(name, "/")
	switch presumed := s.presumed(name); {
	case strings.HasPrefix(path, "parameter/aws/"):
		// The ARN of a parameter of AWS's own may have no account.
		s.allow(readParameters, p, s.arnIn("*", "ssm", path))
	case !ref.Starts(name) || s.stack == nil:
		s.allow(readParameters, p, s.arn("ssm", path))
	case strings.HasPrefix(presumed, "arn:"):
		s.allow(readParameters, p, name)
	case strings.HasPrefix(presumed, "/"):
		s.allow(readParameters, p, s.arn("ssm", "parameter"+name))
	case ref.Starts(presumed):
		// The ARN has one slash, whether or not the name starts with one.
		s.allow(readParameters, p, s.arn("ssm", "parameter"+name))
		fallthrough
	default:
		s.allow(readParameters, p, s.arn("ssm", path))
	}
	// Parameter Store fetches these from Secrets Manager, as the caller.
	if id, isSecret := strings.CutPrefix(name, "/aws/reference/secretsmanager/"); isSecret {
		s.secret(p, id)
	}
}

// arnFields is nil for what is no ARN. The resource starts in the sixth.
func arnFields(text string) []string {
	if fields := strings.Split(text, ":"); fields[0] == "arn" && len(fields) >= 6 {
		return fields
	}
	return nil
}
