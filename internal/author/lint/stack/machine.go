package stack

import (
	"slices"

	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/author/machine"
)

// machineOf is what holds for every instance that boots with a user data.
func (c *checker) machineOf(userData *cfntemplate.UserData) (facts machine.Facts) {
	if userData.Node == nil {
		return facts
	}
	launchers := userData.Launchers
	if len(launchers) == 0 {
		launchers = []*cfntemplate.Resource{userData.Owner}
	}
	var each []machine.Facts
	for _, launcher := range launchers {
		facts = c.imageOf(launcher)
		facts.Tokens = tokensOf(launcher)
		each = append(each, facts)
	}
	return machine.Common(each...)
}

func (c *checker) imageOf(launcher *cfntemplate.Resource) machine.Facts {
	images, complete := launcher.Setting("ImageId")
	if len(images) == 0 && complete {
		return machine.Facts{Distribution: machine.OfFamily(cfntemplate.Literal(launcher.Get("Properties", "AmiType")))}
	}
	var each []machine.Facts
	for _, image := range images {
		names, byDefault := publicParameters(c.evaluator, c.template, launcher, image, false), false
		if names == nil {
			names, byDefault = publicParameters(c.defaults, c.template, launcher, image, true), true
		}
		if names == nil || !complete {
			return machine.Facts{}
		}
		for _, name := range names {
			each = append(each, machine.Facts{Distribution: machine.OfParameter(name), ByDefault: byDefault})
		}
	}
	return machine.Common(each...)
}

func tokensOf(launcher *cfntemplate.Resource) machine.Tokens {
	options, complete := launcher.Setting("MetadataOptions")
	if !complete || slices.ContainsFunc(options, cfntemplate.IsFunction) {
		return ""
	}
	var each []machine.Facts
	for _, option := range options {
		tokens := machine.TokensUnset
		if given := option.Get("HttpTokens"); given != nil {
			tokens = machine.OfHTTPTokens(cfntemplate.Literal(given))
		}
		each = append(each, machine.Facts{Tokens: tokens})
	}
	if len(each) == 0 {
		return machine.TokensUnset
	}
	return machine.Common(each...).Tokens
}
