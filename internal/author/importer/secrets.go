package importer

import (
	"cmp"
	"strings"

	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/format/cfnexpr"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// secret is an entry of the spec's secrets.
type secret struct {
	// store is the spec's key for where it is kept.
	store       string
	id, version cfnexpr.Expr
	key         string
}

const (
	secretsManager = "secretsmanager"
	parameterStore = "ssm"
)

// readDynamic takes a {{resolve:…}}. One to a plain parameter becomes a secret too, since only those are fetched on the instance.
func (vs *variables) readDynamic(v *variable, reference string) (wanted string) {
	service, rest, _ := strings.Cut(strings.TrimSuffix(strings.TrimPrefix(reference, "{{resolve:"), "}}"), ":")
	// The name is one field, or those of an ARN.
	fields, length := strings.Split(rest, ":"), 1
	if fields[0] == "arn" {
		length = 6
		if service == secretsManager {
			length = 7
		}
	}
	fields = append(fields, make([]string, length+4)...)
	id, options := strings.Join(fields[:length], ":"), fields[length:]
	found, version := &secret{store: parameterStore}, options[0]
	if service == secretsManager {
		found.store, found.key, version = secretsManager, options[1], cmp.Or(options[3], options[2])
	}
	name := strings.Trim(vs.restore(fields[length-1]), "/")
	wanted = name[strings.LastIndex(name, "/")+1:] + " " + vs.restore(found.key)

	var hasID, hasVersion bool
	found.id, hasID = vs.expression(id)
	found.version, hasVersion = vs.expression(version)
	if known := service == secretsManager || service == "ssm" || service == "ssm-secure"; known && id != "" && hasID && hasVersion && !ref.In(found.key) {
		v.secret = found
	} else {
		vs.askToStore(v, wanted, "what "+reference+" gives")
	}
	return wanted
}

// readNoEcho looks for a place in which the parameter's value is kept already.
func (vs *variables) readNoEcho(v *variable, name string) {
	if parameter := vs.template.Parameters[name]; strings.HasPrefix(parameter.Type, "AWS::SSM::Parameter::Value") && parameter.Default != nil {
		v.secret = &secret{store: parameterStore, id: cfnexpr.Expr{Text: parameter.Default.Text}}
		v.caveat = new(rule.ImportSecret.At(v.at, "change it under secrets if your stacks give another",
			"the instance now reads %s from %s, which is only the parameter's default", name, parameter.Default.Text))
		return
	}
	for _, r := range vs.template.Resources {
		// A ref to it must be good wherever the user data is, and make no cycle.
		if r.Get("Condition") != nil || vs.template.Chain(r, vs.holder.Owner) != nil {
			continue
		}
		id := cfnexpr.Expr{Op: cfnexpr.Ref, Text: r.ID}
		switch text := r.Get("Properties", "SecretString"); {
		case r.Is("AWS::SSM::Parameter") && cfntemplate.Referent(r.Get("Properties", "Value")) == name:
			v.secret = &secret{store: parameterStore, id: id}
		case !r.Is("AWS::SecretsManager::Secret") || text == nil:
		case cfntemplate.Referent(text) == name:
			v.secret = &secret{store: secretsManager, id: id}
		default:
			if key := vs.memberWith(r, text, name); key != "" {
				v.secret = &secret{store: secretsManager, id: id, key: key}
			}
		}
		if v.secret != nil {
			return
		}
	}
	vs.askToStore(v, name, "the NoEcho parameter "+name)
}

// memberWith is the key under which a secret's JSON has the parameter and nothing else, or empty.
func (vs *variables) memberWith(owner *cfntemplate.Resource, text *yamlx.Node, parameter string) string {
	values := vs.evaluator.Text(owner, text)
	root, _ := yamlx.Parse(values[0].Data, yamlx.InFile(""))
	if root == nil || len(values) > 1 {
		return ""
	}
	for _, pair := range root.Pairs {
		if vs.evaluator.Name(pair.Value.Text) == parameter {
			return pair.Key.Text
		}
	}
	return ""
}

// askToStore makes up a place for a value that user data must not hold, and that is kept nowhere yet.
func (vs *variables) askToStore(v *variable, wanted, what string) {
	name := "/" + notWordChars().ReplaceAllString(wanted, "")
	v.secret = &secret{store: parameterStore, id: cfnexpr.Concat(cfnexpr.Expr{Text: "/"}, cfnexpr.Expr{Op: cfnexpr.Ref, Text: "AWS::StackName"}, cfnexpr.Expr{Text: name})}
	v.caveat = new(rule.ImportSecret.At(v.at, "run aws ssm put-parameter --type SecureString --name /STACK"+name+" --value …, or name another place under secrets",
		"%s must stay out of user data, so the boot now reads it from SSM, and fails until you store it there", what))
}
