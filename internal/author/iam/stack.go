package iam

import (
	"strings"

	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

const secretType = "AWS::SecretsManager::Secret" //nolint:gosec // It is a type of resource.

// Stack is what is known of the stack that is to hold a policy.
type Stack struct {
	// Template, which may be nil, tells whether a ref is a name or an ARN.
	Template *cfntemplate.Template
	// OwnGroup says that the instance's Auto Scaling group is a resource of the stack.
	OwnGroup bool
	// SignalsWithRole says that the signal cannot rest on the instance's identity:
	// it is no member of the stack that it signals, or it runs Bottlerocket.
	SignalsWithRole bool
	// Objects, unless nil, are all the plan's assets by name, for a prefix that holds others' objects too.
	Objects []string
	// Keys has the secrets whose address and KMS key the caller vouches for. The key is zero if AWS manages it.
	Keys map[string]plan.Value
}

// Statements is the policy for CloudFormation to fill, with notes on what a plan cannot tell.
func (stack Stack) Statements(p plan.Plan) (statements []*yamlx.Node, notes []string) {
	s := newSurvey(&stack)
	s.plan(p)
	for _, g := range s.grants() {
		var actions, resources []*yamlx.Node
		for _, action := range g.actions {
			actions = append(actions, cfntemplate.Word(action))
		}
		for _, arn := range s.resources(g, func(n Need) string { return n.arn }) {
			resources = append(resources, s.expression(arn))
		}
		statement := cfntemplate.Mapping(
			cfntemplate.Entry("Sid", cfntemplate.Word(g.sid)), cfntemplate.Entry("Effect", cfntemplate.Word("Allow")),
			cfntemplate.Entry("Action", cfntemplate.List(actions...)), cfntemplate.Entry("Resource", cfntemplate.List(resources...)),
		)
		if stack.OwnGroup && (g == completeHook || g == markUnhealthy) {
			// A Ref to the group would be a cycle, as the group waits for this policy.
			inStack := cfntemplate.Entry("autoscaling:ResourceTag/aws:cloudformation:stack-id", cfntemplate.Refer("AWS::StackId"))
			statement.Pairs = append(statement.Pairs, cfntemplate.Entry("Condition", cfntemplate.Mapping(cfntemplate.Entry("StringEquals", cfntemplate.Mapping(inStack)))))
		}
		statements = append(statements, cfntemplate.ShortForm(statement))
	}
	return statements, s.notes
}

// Document is the value of a PolicyDocument.
func Document(statements []*yamlx.Node) *yamlx.Node {
	return cfntemplate.Mapping(cfntemplate.Entry("Version", &yamlx.Node{Text: policyVersion}), cfntemplate.Entry("Statement", cfntemplate.List(statements...)))
}

// resource is the one that a word refers to, or nil.
func (s *survey) resource(word string) *cfntemplate.Resource {
	if s.stack == nil || s.stack.Template == nil {
		return nil
	}
	return s.stack.Template.Resource(cfntemplate.LogicalID(cfntemplate.Referent(s.unknowns[word])))
}

// presumed is how the text starts, by what the template says of its first word.
// That is a word again if the template says nothing.
func (s *survey) presumed(text string) string {
	if !ref.Starts(text) || s.stack == nil || s.stack.Template == nil {
		return text
	}
	word := text[:min(len(text), len(ref.Unknown))]
	name, r := cfntemplate.Referent(s.unknowns[word]), s.resource(word)
	parameter := s.stack.Template.Parameters[name]
	pattern := cfntemplate.Literal(s.stack.Template.Root.Get("Parameters").Get(name).Get("AllowedPattern"))
	switch {
	case r.Is(secretType, "AWS::SecretsManager::SecretTargetAttachment"), r != nil && strings.HasSuffix(name, "Arn"),
		r.Is("AWS::CloudFormation::Stack") && name == r.ID, strings.HasPrefix(strings.TrimPrefix(pattern, "^"), "arn:"):
		return "arn:"
	case r.Is("AWS::SSM::Parameter") && name == r.ID:
		return s.parameterName(r)
	case strings.HasPrefix(parameter.Type, "AWS::SSM::Parameter::Value"):
	// A default that is a mere name says nothing: a deployment may give a path or an ARN in its place.
	case strings.HasPrefix(cfntemplate.Literal(parameter.Default), "arn:"), strings.Contains(cfntemplate.Literal(parameter.Default), "://"):
		return parameter.Default.Text
	}
	return text
}

// parameterName is that of a parameter which the template makes, with words for what is not known.
func (s *survey) parameterName(r *cfntemplate.Resource) string {
	given := r.Get("Properties", "Name")
	if cfntemplate.IsAbsent(given) {
		return r.ID // CloudFormation makes up a name with no slash.
	}
	if names := s.stack.Template.Evaluator(cfntemplate.Inputs{}).Text(r, given); len(names) == 1 && len(names[0].Data) > 0 {
		return string(names[0].Data)
	}
	return ref.Unknown
}
