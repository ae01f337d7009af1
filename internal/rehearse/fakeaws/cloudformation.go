package fakeaws

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	cloudFormationVersion   = "2010-05-15"
	cloudFormationNamespace = "http://cloudformation.amazonaws.com/doc/" + cloudFormationVersion + "/"
	maxUniqueID             = 64
)

func (c *Cloud) routeCloudFormation(r *request) (operation, bool) {
	action := r.params.Get("Action")
	return operation{
		service: CloudFormation,
		action:  action,
		refuse:  r.queryError,
		run: func() reply {
			if action == DescribeStackResource {
				return c.describeStackResource(r)
			}
			if refused := c.signalResource(r); refused != nil {
				return r.queryError(refused)
			}
			return r.queryDone(cloudFormationNamespace)
		},
	}, (action == "SignalResource" || action == DescribeStackResource) && r.params.Get("Version") == cloudFormationVersion && r.URL.Path == "/"
}

func (c *Cloud) signalResource(r *request) *apiError {
	name := r.params.Get("StackName")
	signal := Signal{
		Time:     time.Now(),
		Resource: r.params.Get("LogicalResourceId"),
		UniqueID: r.params.Get("UniqueId"),
		Status:   r.params.Get("Status"),
	}
	if r.instance != nil && r.instance.config.Stack != nil {
		r.instance.config.Stack.adoptNames(name, signal.Resource)
	}
	signal.Auth, _ = r.authorization()
	if refused := c.authorizeForStack(r, "SignalResource", name); refused != nil {
		return refused
	}
	if refused := validateSignal(name, signal); refused != nil {
		return refused
	}
	stack := c.stacks[name]
	if stack == nil {
		return invalid("Stack %s does not exist", name)
	}
	return stack.receive(signal)
}

func validateSignal(stack string, signal Signal) *apiError {
	const format = "1 validation error detected: Value '%s' at '%s' failed to satisfy constraint: Member must %s"
	switch {
	case stack == "":
		return invalid(format, "", "stackName", "not be null")
	case signal.Resource == "":
		return invalid(format, "", "logicalResourceId", "not be null")
	case signal.UniqueID == "" || utf8.RuneCountInString(signal.UniqueID) > maxUniqueID:
		return invalid(format, signal.UniqueID, "uniqueId", "have length between 1 and 64")
	case signal.Status != Success && signal.Status != Failure:
		return invalid(format, signal.Status, "status", "satisfy enum value set: [FAILURE, SUCCESS]")
	}
	return nil
}

func invalid(format string, args ...any) *apiError {
	return refusal(http.StatusBadRequest, "ValidationError", format, args...)
}

func (c *Cloud) authorizeForStack(r *request, action, name string) *apiError {
	stack := c.stacks[name]
	scheme, value := r.authorization()
	if scheme != AuthCFNV1 {
		resource := c.arn("cloudformation", c.region, "stack/"+name+"/*")
		if stack != nil {
			resource = stack.id
		}
		return c.authorize(r, CloudFormation, action, resource)
	}
	instance := c.verifyCFNV1(value)
	if instance == nil {
		// What AWS answers to a bad CFN_V1 header is not known; that it refuses is certain.
		return refusal(http.StatusForbidden, "AccessDenied", "The instance identity document or its signature is invalid")
	}
	if stack != nil && instance.config.Stack != stack {
		return refusal(http.StatusForbidden, "AccessDenied", "Instance %s is not allowed to call %s for %s", instance.ID(), action, name)
	}
	return nil
}

// verifyCFNV1 returns the instance that "base64(document):signature" proves, or nil.
func (c *Cloud) verifyCFNV1(value string) *Instance {
	encoded, signature, _ := strings.Cut(value, ":")
	document, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || signature != c.signDocument(string(document)) {
		return nil
	}
	var identity struct {
		InstanceID string `json:"instanceId"`
	}
	if json.Unmarshal(document, &identity) != nil {
		return nil
	}
	return c.instances[identity.InstanceID]
}
