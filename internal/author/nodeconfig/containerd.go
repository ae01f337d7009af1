package nodeconfig

import (
	"errors"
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
	document, err := ReadTOML([]byte(text))
	if err != nil {
		return nil
	}
	// This is how nodeadm chooses between versions 2 and 3 of the config.
	plugin := "io.containerd.grpc.v1.cri"
	if strings.Contains(text, "io.containerd.cri.v1.images") || strings.Contains(text, "io.containerd.cri.v1.runtime") {
		plugin = "io.containerd.cri.v1.images"
	}
	registry := TableAt(document, "plugins", plugin, "registry")
	if len(TableAt(registry, "mirrors")) == 0 || registry["config_path"] == "" {
		return nil
	}
	at := config.At
	if found := mirrorsKey().FindStringIndex(text); found != nil {
		at = config.LineAt(1 + strings.Count(text[:found[0]], "\n"))
	}
	return diag.Findings{rule.InvalidNodeConfig.At(at, "write each mirror to /etc/containerd/certs.d/REGISTRY/hosts.toml instead",
		"nodeadm sets the registry's config_path, and containerd refuses mirrors beside it, so the node runs no pods")}
}
