package build

import (
	"slices"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/eks"
	"github.com/liftoff/liftoff/internal/author/nodeconfig"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

// completeNodeSettings adds what the eks block takes from elsewhere.
func (b *builder) completeNodeSettings() {
	settings := &b.spec.EKS
	if settings.Cluster.File != "" && !b.readCluster(&settings.Cluster) {
		// The build has failed, and each missing value would be one more error.
		unknown := plan.Value{Ref: "cluster"}
		settings.Cluster = eks.Cluster{Name: unknown, Endpoint: unknown, CertificateAuthority: unknown, ServiceCIDR: unknown}
	}
	if own := settings.Proxy; !own.IsSet() && b.launch.Target != EC2 && len((plan.Plan{Proxy: b.spec.Proxy}).Validate()) == 0 {
		settings.Proxy = b.spec.Proxy
		if settings.Proxy.NoProxy = slices.Concat(b.spec.Proxy.NoProxy, own.NoProxy); len(own.NoProxy) > 0 && !b.spec.Proxy.IsSet() {
			b.fail(rule.InvalidValue, b.spec.Positions.At("eks.proxy"), "add https, or remove no_proxy", "eks.proxy names no proxy")
		}
	}
	b.checker.AddVariable("https_proxy", settings.Proxy.HTTPS.Text+" "+settings.Proxy.HTTP.Text, b.spec.Positions.At("eks.proxy"))
}

func (b *builder) readCluster(cluster *eks.Cluster) bool {
	name, data, ok := b.folder.readNamed("eks.cluster.file", cluster.File)
	if !ok {
		return false
	}
	line, err := cluster.Fill(data)
	if err != nil {
		b.fail(rule.InvalidValue, diag.Position{File: b.folder.shownName(name), Line: line}, "write it with aws eks describe-cluster --name NAME --output json", "%v", err)
	}
	return err == nil
}

func (b *builder) addNodeConfig(p piece, locate yamlx.Locator) {
	document, findings := nodeconfig.Parse(p.Body, locate)
	if document == nil {
		b.findings = append(b.findings, findings...)
		return
	}
	b.report(findings...)
	b.checker.AddPart(p.Part, locate)
	b.nodeConfigs = append(b.nodeConfigs, document)
}

// isNode reports whether the user data is for an image on which nodeadm joins a cluster.
func (b *builder) isNode() bool { return b.launch.Target != EC2 || len(b.nodeConfigs) > 0 }

// nodeConfigPart is every NodeConfig merged into one, with the eks block on top, or nothing.
func (b *builder) nodeConfigPart() []mime.Part {
	own, findings := b.spec.EKS.NodeConfig(b.spec.Positions)
	if b.report(findings...); own != nil {
		b.nodeConfigs = append(b.nodeConfigs, own)
	}
	home := b.home
	if b.spec.Positions.Has("eks") {
		home = b.spec.Positions.At("eks.cluster")
	}
	if len(b.nodeConfigs) == 0 {
		b.report(nodeconfig.CheckMerged(nil, b.launch, home)...)
		return nil
	}
	merged, findings := nodeconfig.Merge(b.nodeConfigs...)
	b.checker.NodeConfig = merged
	b.report(slices.Concat(findings, nodeconfig.CheckMerged(merged, b.launch, home))...)
	if len(b.spec.EKS.Registries) > 0 {
		b.report(nodeconfig.CheckHostsAreRead(merged)...)
	}
	body, err := yamlx.Write(b.marks.encodeScalars(merged))
	if err != nil {
		b.fail(rule.UnwritablePart, home, "", "%v", err)
	}
	part := mime.Part{Type: mime.TypeNodeConfig, Body: body}
	b.shares = append(b.shares, share{"the NodeConfig", part})
	return []mime.Part{part}
}

// checkJoinIsAwaited speaks up where SUCCESS would say less than its reader expects.
func (b *builder) checkJoinIsAwaited(p plan.Plan) {
	if p.Node && p.Signal.HasTarget() && !slices.ContainsFunc(p.Checks, func(c plan.Check) bool { return c.NodeReady || c.NodeRegistered }) {
		b.report(rule.JoinUnchecked.At(b.spec.Positions.At("signal"), "add node_ready to checks, or node_registered if the stack installs the CNI later",
			"SUCCESS will mean that the kubelet has started, and not that the node has joined"))
	}
}

// reshape makes the parts survive a consumer that rewrites the archive. They end with b.pieces.
func (b *builder) reshape(parts []mime.Part) []mime.Part {
	shaped, refusals := eks.Shape(parts)
	for _, refusal := range refusals {
		at := b.home
		if i := refusal.Part - (len(parts) - len(b.pieces)); i >= 0 {
			at = b.pieces[i].at
		}
		b.fail(rule.UnwritablePart, at, refusal.Hint, "%s", refusal.Message)
	}
	return shaped
}
