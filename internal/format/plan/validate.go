package plan

import (
	"fmt"
	"maps"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Problem is a mistake in a plan. Path names the value as a spec would, such
// as steps[1].name, so that the caller can point at the line that wrote it.
type Problem struct {
	Path    string
	Message string
	Hint    string
}

type problems []Problem

func (ps *problems) add(path, hint, format string, args ...any) {
	*ps = append(*ps, Problem{Path: path, Message: fmt.Sprintf(format, args...), Hint: hint})
}

// matches compiles on use: a plan is validated once, and most commands read none.
func matches(pattern, text string) bool {
	return regexp.MustCompile("^(?:" + pattern + ")$").MatchString(text)
}

const (
	stackName    = `arn:[\w-]+:cloudformation:[\w-]+:\d+:stack/[\w/-]+|[A-Za-z][A-Za-z0-9-]*`
	logicalID    = `[A-Za-z0-9]+`
	variableName = `[A-Za-z_]\w*`
)

// Validate returns every mistake that the types themselves cannot rule out.
func (p Plan) Validate() []Problem {
	var found problems
	p.Signal.validate(&found)
	validateEnv("env", p.Env, &found)
	for _, name := range slices.Sorted(maps.Keys(p.Secrets)) {
		p.Secrets[name].validate(name, &found)
	}
	for i, file := range p.Files {
		found = append(found, p.ValidateFile(fmt.Sprintf("files[%d]", i), file)...)
	}
	p.validateSteps(&found)
	for i, check := range p.Checks {
		check.validate(fmt.Sprintf("checks[%d]", i), &found)
		if check.TargetGroup.IsSet() && p.Signal.LifecycleHook.IsSet() {
			found.add(fmt.Sprintf("checks[%d].target_group", i), "check the service itself with http, or do without the launch hook",
				"target_group can never hold beside a launch hook: Auto Scaling registers the instance only once the hook is completed")
		}
	}
	checkURL("report.s3", p.Report.S3, &found, "s3")
	if group := p.Report.LogGroup.known(); group != "" && !matches(`[\w./#-]{1,512}`, group) {
		found.add("report.log_group", "give the group's name, such as /boot/web", "%q is not the name of a log group", group)
	}
	p.validateAssets(&found)
	p.Proxy.validate(&found)
	p.Agent.validate("agent", &found)
	p.Agent.AMD64.validate("agent.amd64", &found)
	p.Agent.ARM64.validate("agent.arm64", &found)
	p.hintAtSub(found)
	return found
}

func (s Signal) validate(found *problems) {
	if s.Stack.known() != "" && !matches(stackName, s.Stack.Text) {
		found.add("signal.stack", `for a value that is filled in later, write {ref: "AWS::StackId"}`, "%q is not a stack's name or ARN", s.Stack.Text)
	}
	if s.Resource.known() != "" && !matches(logicalID, s.Resource.Text) {
		found.add("signal.resource", "give the resource's key in the template, which has only letters and digits", "%q is not a logical id", s.Resource.Text)
	}
	if s.Stack.IsSet() != s.Resource.IsSet() && !s.Discover {
		found.add("signal", "give the stack and the logical id of the resource that waits, or set discover", "stack and resource go together")
	}
	checkURL("signal.handle", s.Handle, found, "https", "http")
}

func (s Secret) validate(name string, found *problems) {
	path := "secrets." + name
	if !matches(variableName, name) {
		found.add(path, "use letters, digits and underscores", "%q is not a variable name", name)
	}
	if count(s.SecretsManager.IsSet(), s.SSM.IsSet()) != 1 {
		found.add(path, "give exactly one of secretsmanager and ssm", "secret %s must have one source", name)
	}
}

func (c Check) validate(path string, found *problems) {
	if count(c.Unit != "", c.HTTP.IsSet(), c.TCP.IsSet(), c.Command != "", c.TargetGroup.IsSet(), c.NodeReady, c.NodeRegistered) != 1 {
		found.add(path, "give exactly one of unit, http, tcp, command, target_group, node_ready and node_registered", "a check must have one thing to test")
	}
	if c.Unit != "" && !matches(`[\w:.@\\-]+`, c.Unit) {
		found.add(path+".unit", "give one unit, such as nginx.service", "%q is not the name of a unit", c.Unit)
	}
	if group := c.TargetGroup.known(); group != "" && !matches(`arn:[\w-]+:elasticloadbalancing:[\w-]+:\d+:targetgroup/[\w-]+/\w+`, group) {
		found.add(path+".target_group", "give its ARN, or {ref: NAME} for a target group of the template", "%q is not the ARN of a target group", group)
	}
	checkURL(path+".http", c.HTTP, found, "http", "https")
	if _, port, err := net.SplitHostPort(c.TCP.Text); c.TCP.known() != "" && (err != nil || port == "") {
		found.add(path+".tcp", "write it as 127.0.0.1:5432", "%q is not a host and a port", c.TCP.Text)
	}
}

func (p Proxy) validate(found *problems) {
	checkURL("proxy.https", p.HTTPS, found, "http", "https")
	checkURL("proxy.http", p.HTTP, found, "http", "https")
}

func (d Download) validate(path string, found *problems) {
	switch {
	case d == Download{}:
	case !d.URL.IsSet():
		found.add(path, "add url", "sha256 has no url to go with")
	case !d.SHA256.IsSet():
		found.add(path, "add sha256, as sha256sum prints it", "a download that runs as root needs a digest")
	case d.SHA256.known() != "" && !matches(`[0-9A-Fa-f]{64}`, d.SHA256.Text):
		found.add(path+".sha256", "give the 64 hexadecimal digits that sha256sum prints", "this is not a SHA-256 digest")
	}
	// A local mirror has no certificate, and the digest already vouches for the bytes.
	if parsed, err := url.Parse(d.URL.Text); err != nil || parsed.Scheme != "http" || !net.ParseIP(parsed.Hostname()).IsLoopback() {
		checkURL(path+".url", d.URL, found, "https", "s3")
	}
}

func count(conditions ...bool) int {
	return len(slices.DeleteFunc(conditions, func(holds bool) bool { return !holds }))
}

func validateEnv(path string, env map[string]Value, found *problems) {
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if !matches(variableName, name) {
			found.add(path+"."+name, "use letters, digits and underscores", "%q is not a variable name", name)
		}
		if strings.ContainsRune(env[name].Text, 0) {
			found.add(path+"."+name, "encode binary values, for example as base64", "a variable cannot hold a NUL byte")
		}
	}
}

// checkURL never quotes the value, which may hold a credential.
func checkURL(path string, value Value, found *problems, schemes ...string) {
	hint := "start it with " + strings.Join(schemes, ":// or ") + "://"
	if value.IsFunction() && !slices.ContainsFunc(schemes, func(scheme string) bool { return value.mayStartWith(scheme + "://") }) {
		found.add(path, hint, "%s is not a URL of the right kind", path)
	}
	if value.known() == "" {
		return
	}
	if parsed, err := url.Parse(value.Text); err != nil || parsed.Host == "" || !slices.Contains(schemes, parsed.Scheme) {
		found.add(path, hint, "%s is not a URL of the right kind", path)
	}
}
