package lint

import (
	"bytes"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/lint/script"
	"github.com/liftoff/liftoff/internal/author/machine"
	"github.com/liftoff/liftoff/internal/author/nodeconfig"
	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

func isNodeConfig(part mime.Part) bool { return part.Type == mime.TypeNodeConfig }

// addNode checks what concerns an EKS node, once every part has been added.
func (u *userData) addNode(whole userdata.Payload, all []mime.Part) {
	launch := u.checker.Launch
	var documents []*yamlx.Node
	for _, part := range all {
		if isNodeConfig(part) {
			inner := userdata.Unwrap(part.Body)
			part.Encoded = part.Encoded || !bytes.Equal(inner.Text, part.Body)
			document, findings := nodeconfig.Parse(inner.Text, userdata.Within(part, u.locate))
			documents, u.findings = append(documents, document), append(u.findings, findings...)
		} else if userdata.IsBottlerocket(part.Body) {
			u.findings = append(u.findings, rule.BottlerocketInMIME.At(u.locate(part.Line, 0), "give the TOML alone as the user data", "Bottlerocket does not read MIME, and nothing else reads these settings"))
		}
	}
	mentioned := func(words ...string) bool {
		return slices.ContainsFunc(all, func(part mime.Part) bool {
			return slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(part.Body, []byte(word)) })
		})
	}
	if mentioned("<powershell>") && len(documents) == 0 {
		return
	}
	merged, findings := nodeconfig.Merge(documents...)
	u.checker.NodeConfig, u.checker.Node = merged, len(documents) > 0 || launch.Rewriter() != "" && !mentioned(script.BootstrapPath)
	image := u.checker.Machine
	isKnown := launch.IsNode() && image.Distribution != "" && !image.ByDefault
	if isKnown {
		u.checker.Node = image.Distribution == machine.AmazonLinux2023
	}
	onAL2 := isKnown && image.Distribution == machine.AmazonLinux2
	if i := slices.IndexFunc(all, isNodeConfig); onAL2 && i >= 0 {
		findings = append(findings, rule.AL2Bootstrap.AsWarning().At(u.locate(all[i].Line, 0), "use Amazon Linux 2023, or give these settings to "+script.BootstrapPath,
			"the image is Amazon Linux 2, which ignores a NodeConfig"))
	}
	joinsByScript := len(documents) == 0 && mentioned(script.BootstrapPath, "nodeadm init")
	if !joinsByScript && !slices.Contains(documents, nil) {
		findings = append(findings, nodeconfig.CheckMerged(merged, launch, u.locate(1, 0))...)
	}
	e := envelope{whole: whole, parts: all, launch: launch, onAL2: onAL2, locate: u.locate}
	u.findings = slices.Concat(u.findings, findings, e.check())
}

// isHarmlessOnNode is true of what troubles cloud-init only in a part that is
// not meant for it, or in a form in which it never sees the user data.
func isHarmlessOnNode(problem mime.Problem, parts []mime.Part, launch nodeconfig.Launch) bool {
	isRule := func(rules ...string) bool { return slices.Contains(rules, problem.Rule) }
	switch onlyNodeConfig := len(parts) > 0 && !slices.ContainsFunc(parts, func(p mime.Part) bool { return !isNodeConfig(p) }); {
	case launch.Target == nodeconfig.Karpenter && isRule(mime.RuleNoMIMEVersion, mime.RuleDuplicateName, mime.RuleUnusableName, mime.RuleCarriageReturn):
		return true
	case launch.ByEksctl && launch.Target == nodeconfig.SelfManaged && isRule(mime.RuleNonASCII, mime.RuleNonASCIIComment):
		return true // eksctl may well send these commands as cloud-config.
	case onlyNodeConfig && isRule(mime.RuleNoMIMEVersion, mime.RuleBase64UserData, mime.RuleByteOrderMark):
		return true
	case problem.Part < 0 || problem.Part >= len(parts):
		return false
	case isNodeConfig(parts[problem.Part]):
		return isRule(mime.RuleForeignPart, mime.RuleEmptyPart, mime.RuleNonASCII, mime.RuleNonASCIIComment)
	}
	return isRule(mime.RuleForeignPart, mime.RuleNoMarker) && userdata.IsBottlerocket(parts[problem.Part].Body)
}

var proxySetting = lazyregexp.New(`(?im)^[^#\n]*\bhttps?_proxy=`)

func (c *Checker) findLateProxy() diag.Findings {
	spec := c.NodeConfig.Get("spec")
	environment := spec.Get("instance").Get("environment").Get("default")
	inTime := environment.Get("HTTPS_PROXY") != nil || environment.Get("https_proxy") != nil
	// With that gate nodeadm has no call to make.
	if !c.Node || inTime || spec.Get("featureGates").Get("InstanceIdNodeName").IsTrue() {
		return nil
	}
	var findings diag.Findings
	check := func(destination, text string, locate func(line int) diag.Position) {
		systemWide := strings.Contains(destination, "/etc/environment") || strings.Contains(destination, "/etc/systemd/")
		if at := proxySetting().FindStringIndex(text); systemWide && at != nil {
			findings = append(findings, rule.LateProxy.At(locate(strings.Count(text[:at[0]], "\n")+1),
				"give it as the spec's proxy, or under instance.environment.default in a NodeConfig", "this proxy is set after nodeadm has needed it"))
		}
	}
	for _, s := range c.scripts {
		check(string(s.Text), string(s.Text), func(line int) diag.Position { return s.Locate(line, 0) })
	}
	for _, file := range c.copied {
		check(file.Path, string(file.Content), func(line int) diag.Position { return file.locate(line, 0) })
	}
	for _, config := range c.configs {
		for _, file := range config.Get("write_files").List() {
			content := file.Get("content")
			check(textOf(file.Get("path")), textOf(content), func(line int) diag.Position { return content.LineAt(line) })
		}
	}
	return findings
}
