package manifests

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/author/eks"
	"github.com/liftoff/liftoff/internal/author/embedded"
	"github.com/liftoff/liftoff/internal/author/lint/script"
	"github.com/liftoff/liftoff/internal/author/nodeconfig"
	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

const (
	eksctlGroup       = "eksctl.io/"
	clusterConfigKind = "ClusterConfig"

	commandsKey = "preBootstrapCommands"
	overrideKey = "overrideBootstrapCommand"
)

func (r *reader) readClusterConfig(config *yamlx.Node) {
	r.checkSpelling(config, "nodeGroups", "managedNodeGroups")
	for _, pair := range config.Pairs {
		if target := map[string]string{"nodeGroups": nodeconfig.SelfManaged, "managedNodeGroups": nodeconfig.Managed}[pair.Key.Text]; target != "" {
			for _, group := range pair.Value.List() {
				r.readNodeGroup(group, target)
			}
		}
	}
}

// readNodeGroup gives a group's commands as one user data, without what eksctl adds to join the node.
func (r *reader) readNodeGroup(group *yamlx.Node, target string) {
	r.checkSpelling(group, commandsKey, overrideKey)
	r.findings = append(r.findings, nodeconfig.CheckConfig(group.Get("kubeletExtraConfig"))...)
	// The default family depends on eksctl's version, so a group that names none has none.
	family := familyOf(group.Get("amiFamily").TextOrEmpty())
	commands, nodeConfig := r.commandsOf(group, family)
	pieces := commands
	if nodeConfig != nil {
		pieces = append(slices.Clip(commands), nodeConfig)
	}
	if len(pieces) == 0 {
		return
	}
	u := embedded.UserData{Name: group.Get("name").TextOrEmpty(), At: pieces[0].At, Family: family, Tokens: embedded.TokensRequired}
	if disabled := group.Get("disableIMDSv1"); disabled != nil && disabled.Type() == yamlx.Bool && !disabled.IsTrue() {
		u.Tokens = embedded.TokensOptional
	}
	d := &draft{source: r.source}
	switch family {
	case eks.Bottlerocket:
		r.report(rule.UnsupportedOnNode, u.At, "put the work in a bootstrap container, under bottlerocket.settings", "Bottlerocket runs no bootstrap commands")
		return
	case windows:
		d.frame("<powershell>\n", pieces[0])
		for _, command := range pieces {
			d.quoteLines(command)
		}
		d.frame("</powershell>\n", pieces[len(pieces)-1])
	default:
		u.Launch = nodeconfig.Launch{Target: target, CustomImage: strings.HasPrefix(group.Get("ami").TextOrEmpty(), "ami-"), ByEksctl: true}
		// Elsewhere eksctl hands each command to bash, to which a #! line is a comment.
		keepsInterpreter := target == nodeconfig.Managed && family != eks.AL2023 && family != ubuntu
		d.archive(pieces, nodeConfig, keepsInterpreter)
	}
	u.Data, u.Locate = d.text, d.locate
	r.add(u)
}

// commandsOf gives the group's commands in order, and its override if that is a NodeConfig.
func (r *reader) commandsOf(group *yamlx.Node, family string) (commands []*yamlx.Node, nodeConfig *yamlx.Node) {
	list := group.Get(commandsKey)
	if list != nil && list.Kind != yamlx.Sequence && list.Type() != yamlx.Null {
		r.report(rule.InvalidValue, list.At, "start each command with a dash", "%s must be a list", commandsKey)
	}
	for _, command := range list.List() {
		if r.isText(command, "a command") {
			commands = append(commands, command)
		}
	}
	switch override := group.Get(overrideKey); {
	case !r.isText(override, overrideKey):
	case nodeConfigKey().MatchString(override.Text):
		return commands, override
	case onlyHole().MatchString(override.Text):
	case family == eks.AL2023:
		broken := rule.RefusedByTarget
		if strings.Contains(override.Text, script.BootstrapPath) {
			broken = rule.AL2Bootstrap
		}
		r.report(broken, override.LineAt(1), "give the node's settings as a NodeConfig, and move other commands to "+commandsKey,
			"on Amazon Linux 2023, eksctl takes only a NodeConfig as %s", overrideKey)
	default:
		commands = append(commands, override)
	}
	return commands, nil
}

// nodeConfigKey matches a NodeConfig, and not a script that writes one.
var nodeConfigKey = lazyregexp.New(`\A(?:\s*(?:#.*|---)\n)*[\s{]*"?(?:apiVersion|kind|spec|metadata)"?\s*:`)

// archive makes a part of each piece, since each command runs in a shell of its own.
func (d *draft) archive(pieces []*yamlx.Node, nodeConfig *yamlx.Node, keepsInterpreter bool) {
	boundary := "eksctl"
	for slices.ContainsFunc(pieces, func(piece *yamlx.Node) bool { return strings.Contains(piece.Text, "--"+boundary) }) {
		boundary = fmt.Sprintf("%x", sha256.Sum256([]byte(boundary+pieces[0].Identity())))
	}
	d.frame("MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=\""+boundary+"\"\n", pieces[0])
	for _, piece := range pieces {
		partType, interpreter := mime.TypeScript, "#!/bin/bash\n"
		if piece == nodeConfig {
			partType, interpreter = mime.TypeNodeConfig, ""
		} else if keepsInterpreter && strings.HasPrefix(piece.Text, "#!") {
			interpreter = ""
		}
		d.frame("\n--"+boundary+"\nContent-Type: "+partType+"\n\n"+interpreter, piece)
		d.quoteLines(piece)
	}
	d.frame("\n--"+boundary+"--\n", pieces[len(pieces)-1])
}
