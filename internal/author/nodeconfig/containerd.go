package nodeconfig

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

func checkContainerd(config *yamlx.Node) diag.Findings {
	if ref.In(textOf(config)) {
		return nil
	}
	_, err := ReadTOML([]byte(textOf(config)))
	if err == nil {
		return nil
	}
	at := config.At
	if mistake, located := errors.AsType[*toml.DecodeError](err); located && config.Literal {
		line, _ := mistake.Position()
		at.Line, at.Column = at.Line+line, 0
	}
	return diag.Findings{rule.InvalidNodeConfig.At(at, "containerd's settings are TOML, not YAML", "containerd cannot read its config: %s", strings.TrimPrefix(err.Error(), "toml: "))}
}

var mirrorsKey = lazyregexp.New(`(?m)^[^#\n]*\bmirrors\b`)

// checkMirrors takes the merged config, since any document may empty config_path.
func checkMirrors(config *yamlx.Node) diag.Findings {
	text := textOf(config)
	registry := registryTable(text)
	if len(TableAt(registry, "mirrors")) == 0 || registry["config_path"] == "" {
		return nil
	}
	at := config.At
	if found := mirrorsKey().FindStringIndex(text); found != nil {
		at = config.LineAt(1 + strings.Count(text[:found[0]], "\n"))
	}
	return diag.Findings{rule.InvalidNodeConfig.At(at, "give them under eks.registries in a spec, or write each to "+HostsFolder+"/REGISTRY/hosts.toml",
		"nodeadm sets the registry's config_path, and containerd refuses mirrors beside it, so the node runs no pods")}
}

// HostsFolder is where nodeadm has containerd look for each registry's hosts.toml.
const HostsFolder = "/etc/containerd/certs.d"

// CheckHostsAreRead finds a merged NodeConfig that points containerd away from HostsFolder.
func CheckHostsAreRead(merged *yamlx.Node) diag.Findings {
	config := merged.Get("spec").Get("containerd").Get("config")
	folders, given := registryTable(textOf(config))["config_path"].(string)
	if !given || slices.ContainsFunc(strings.Split(folders, ":"), func(folder string) bool { return path.Clean(folder) == HostsFolder }) {
		return nil
	}
	return diag.Findings{rule.InvalidNodeConfig.AsWarning().At(config.At, "remove config_path, or add that folder to it",
		"this config_path leaves out %s, so containerd ignores eks.registries", HostsFolder)}
}

// registryTable is nil for a config that has none or cannot be read.
func registryTable(config string) Table {
	document, err := ReadTOML([]byte(config))
	if err != nil {
		return nil
	}
	// This is how nodeadm chooses between versions 2 and 3 of the config.
	plugin := "io.containerd.grpc.v1.cri"
	if strings.Contains(config, "io.containerd.cri.v1.images") || strings.Contains(config, "io.containerd.cri.v1.runtime") {
		plugin = "io.containerd.cri.v1.images"
	}
	return TableAt(document, "plugins", plugin, "registry")
}
