package specschema

import (
	"slices"

	"github.com/liftoff/liftoff/internal/author/eks"
)

// matching takes text that is all the pattern, and leaves a function or a mapping alone.
func matching(pattern string) *schema {
	return &schema{Pattern: "^(" + pattern + ")$", Not: &schema{Types: []string{"number", "boolean"}}}
}

// matchingAsWritten is for text that YAML may take for a number.
func matchingAsWritten(pattern string) *schema { return &schema{Pattern: "^(" + pattern + ")$"} }

// url has a host, and so no ${…} before its path.
func url(schemes string) *schema { return matching(`(` + schemes + `)://[^\s/{}]+(/.*)?`) }

func filled() *schema { return &schema{Pattern: `\S`} }

func between(least, most float64) *schema { return &schema{Minimum: &least, Maximum: &most} }

func has(keys ...string) *schema { return &schema{Required: keys} }

func with(key string, value *schema) *schema {
	return &schema{Properties: map[string]*schema{key: value}}
}

// where is a mapping that has the key, with such a value.
func where(key string, value *schema) *schema {
	s := with(key, value)
	s.Required = []string{key}
	return s
}

func isOn(key string) *schema { return where(key, &schema{Const: new(any(true))}) }

func all(rules ...*schema) *schema { return &schema{AllOf: rules} }

func not(rule *schema) *schema { return &schema{Not: rule} }

// when holds a mapping that meets a condition to a rule.
func when(condition, rule *schema) *schema {
	condition.Type = "object"
	return &schema{If: condition, Then: rule}
}

// oneKey takes a mapping with exactly one of the keys, or that meets one of the others.
func oneKey(keys []string, others ...*schema) *schema {
	for _, key := range slices.Backward(keys) {
		others = slices.Insert(others, 0, has(key))
	}
	return when(&schema{}, &schema{OneOf: others})
}

func variables() *schema { return &schema{PropertyNames: &schema{Pattern: `^[A-Za-z_]\w*$`}} }

func download() *schema { return all(when(has("url"), has("sha256")), when(has("sha256"), has("url"))) }

// rules is what build asks of a key beyond its type. Here [] after a path is each item or entry.
// compose/schema_test.go holds them against build.
func rules() map[string]*schema {
	rules := map[string]*schema{
		"version": {Const: new(any(1))},
		"extends": filled(),
		"env":     variables(),
		"assets":  url("s3"),

		"parts[]":               all(filled(), oneKey([]string{"file", "content"})),
		"ssh_authorized_keys[]": matching(`\s*(.*\s)?[\w@.-]+\s+[A-Za-z0-9+/]+\S*(\s.*)?\s*`),
		"files[].path":          matching(`/[\s\S]*`),
		"files[].mode":          matchingAsWritten(`(0o)?0*[0-7]{1,4}`),

		"secrets":         variables(),
		"steps":           {MaxItems: new(500)},
		"steps[].name":    matchingAsWritten(`[A-Za-z0-9][\w.-]{0,63}`),
		"steps[].retries": between(0, 100),
		"steps[].env":     variables(),

		"checks[]":              oneKey([]string{"unit", "http", "tcp", "command", "target_group"}, isOn("node_ready"), isOn("node_registered")),
		"checks[].unit":         matchingAsWritten(`[\w:.@\\-]+`),
		"checks[].http":         url("https?"),
		"checks[].tcp":          matching(`(\[[^\]]*\]|[^:]*):[^:]+`),
		"checks[].target_group": matching(`arn:[\w-]+:elasticloadbalancing:[\w-]+:\d+:targetgroup/[\w-]+/\w+`),

		"signal.stack":     matching(`arn:[\w-]+:cloudformation:[\w-]+:\d+:stack/[\w/-]+|[A-Za-z][A-Za-z0-9-]*`),
		"signal.resource":  matchingAsWritten(`[A-Za-z0-9]+`),
		"signal.handle":    url("https?"),
		"report.s3":        url("s3"),
		"report.log_group": matchingAsWritten(`[\w./#-]{0,512}`),

		"agent":                               matching("locked"),
		"eks.after_join[]":                    all(filled(), oneKey([]string{"file", "content"})),
		"eks.registries":                      {PropertyNames: &schema{Pattern: eks.RegistryPattern}},
		"eks.registries[].mirrors[]":          url("https?"),
		"eks.max_pods":                        {Minimum: new(1.0)},
		"eks.local_storage.disabled_mounts[]": matching("Containerd|PodLogs|SOCI"),
		"eks.labels[]":                        matchingAsWritten(`([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?`),
		"eks.taints[].value":                  matchingAsWritten(`([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?`),
	}
	for _, path := range []string{"parts[].file", "parts[].content", "files[].source", "files[].secret", "steps[].run", "steps[].file", "checks[].command", "signal.lifecycle_hook"} {
		rules[path] = &schema{MinLength: new(1)}
	}
	for _, path := range []string{"proxy.http", "proxy.https", "eks.proxy.http", "eks.proxy.https"} {
		rules[path] = url("https?")
	}
	for _, parent := range []string{"files[]", "steps[]", "agent", "agent.amd64", "agent.arm64"} {
		rules[parent+".url"] = anyOf(url("https|s3"), matching(`http://(127\.[\d.]+|\[::1\])([:/].*)?`))
		rules[parent+".sha256"] = matchingAsWritten(`[0-9A-Fa-f]{64}`)
	}
	return rules
}

// whole is what build asks of a spec once it is merged, so one that extends another may leave it to that.
func whole() *schema {
	each := func(key string, rule *schema) *schema { return with(key, &schema{Items: rule}) }
	return all(
		has("version"),
		each("steps", all(oneKey([]string{"run", "file", "url"}), download())),
		each("files", all(
			oneKey([]string{"source", "content", "secret", "url"}), download(),
			when(isOn("extract"), all(has("url"), not(isOn("render")))),
			when(isOn("render"), not(has("secret"))),
			not(where("source", &schema{Type: "string", Pattern: `^(s3|https?)://`})),
			when(anyOf(has("content"), has("secret")), not(where("path", &schema{Type: "string", Pattern: `/$`}))),
			when(where("secrets", &schema{MinItems: new(1)}), isOn("render")),
		)),
		with("secrets", &schema{AdditionalProperties: oneKey([]string{"secretsmanager", "ssm"})}),
		with("agent", all(download(), with("amd64", download()), with("arm64", download()))),
		with("signal", when(has("stack"), anyOf(has("resource"), isOn("discover")))),
		when(where("signal", has("lifecycle_hook")), each("checks", not(has("target_group")))),
	)
}
