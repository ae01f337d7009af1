package eks

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/nodeconfig"
	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/format/ccdoc"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// Registry says where a node looks for the images of one registry.
type Registry struct {
	// Mirrors are tried in order, before the registry itself.
	Mirrors []plan.Value `json:"mirrors"`
}

// everyRegistry stands for those that have no entry of their own.
const everyRegistry = "*"

// RegistryPattern matches a key of eks.registries.
const RegistryPattern = `^(\*|[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?(:[0-9]{1,5})?)$`

var registryName = lazyregexp.New(RegistryPattern)

// mirror is a URL, which may hold marks, and the path that can be seen in it.
type mirror struct{ url, path string }

// hasAPIPath reports a path such as Harbor's /v2/PROJECT, to which no /v2 may be added.
func (m mirror) hasAPIPath() bool { return slices.Contains(strings.Split(m.path, "/"), "v2") }

type mirroredRegistry struct {
	name    string
	at      diag.Position
	mirrors []mirror
}

// registries gives the sound entries in name order, and reports the others.
func (w *writer) registries() (sound []mirroredRegistry) {
	for _, name := range slices.Sorted(maps.Keys(w.Registries)) {
		registry, values := mirroredRegistry{name: name, at: w.at("registries." + name)}, w.Registries[name].Mirrors
		switch {
		case !registryName().MatchString(name):
			w.fail(rule.InvalidValue, registry.at, `give its host in lower case, as in docker.io or registry.example:5000, or "*" for all`, "%q is not the name of a registry", name)
			continue
		case len(values) == 0:
			w.fail(rule.InvalidValue, registry.at, "list their URLs under mirrors, or remove the entry", "the registry %q has no mirrors", name)
			continue
		}
		// A spec and its base may both name a mirror, and TOML takes no table twice.
		seen := map[string]bool{}
		for i, value := range values {
			m, ok := w.readMirror(value, w.at(fmt.Sprintf("registries.%s.mirrors[%d]", name, i)))
			if id := cmp.Or(value.Ref, m.url); ok && !seen[id] {
				seen[id], registry.mirrors = true, append(registry.mirrors, m)
			}
		}
		sound = append(sound, registry)
	}
	return sound
}

// readMirror quotes no URL in a finding, since one may hold a password.
func (w *writer) readMirror(value plan.Value, at diag.Position) (_ mirror, ok bool) {
	written := value.Text
	if value.Ref != "" {
		if written = value.Expr().Pattern(); ref.Starts(written) {
			written = "https://" + written
		}
	}
	// A digit is valid in a host, a port and a path alike.
	switch parsed, err := url.Parse(ref.Replace(written, "1")); {
	case err != nil || parsed.Hostname() == "" || parsed.Scheme != "https" && parsed.Scheme != "http" || strings.ContainsAny(written, " ?#"):
		w.fail(rule.InvalidValue, at, "write it as https://HOST, with a port and a path if it needs them", "this is not the URL of a mirror")
	case parsed.User != nil:
		w.fail(rule.InvalidValue, at, "remove them: anyone who can read the user data would have them", "a mirror's URL cannot hold a user name or password")
	default:
		return mirror{strings.TrimRight(text(value), "/"), strings.TrimRight(parsed.Path, "/")}, true
	}
	return mirror{}, false
}

// HostsFiles are the registries as containerd reads them on Amazon Linux 2023.
// With no server line, it falls back on the registry itself.
func (s Settings) HostsFiles(positions yamlx.Positions) ([]ccdoc.File, diag.Findings) {
	w := &writer{Settings: s, positions: positions}
	var files []ccdoc.File
	for _, registry := range w.registries() {
		var hosts []byte
		for _, m := range registry.mirrors {
			hosts = fmt.Appendf(hosts, "[host.%s]\ncapabilities = [\"pull\", \"resolve\"]\n", tomlString(m.url))
			if m.hasAPIPath() {
				hosts = append(hosts, "override_path = true\n"...)
			}
		}
		folder := registry.name
		if folder == everyRegistry {
			folder = "_default"
		}
		files = append(files, ccdoc.File{Path: path.Join(nodeconfig.HostsFolder, folder, "hosts.toml"), Content: hosts, Mode: 0o644, Origin: registry.at})
	}
	return files, w.findings
}

// setMirrors gives Bottlerocket the same addresses. It adds /v2 only to a URL that has no path.
func (w *writer) setMirrors() {
	var tables []*yamlx.Node
	for _, registry := range w.registries() {
		var endpoints []string
		for _, m := range registry.mirrors {
			if m.path != "" && !m.hasAPIPath() {
				m.url += "/v2"
			}
			endpoints = append(endpoints, m.url)
		}
		if at := registry.at; len(endpoints) > 0 {
			tables = append(tables, &yamlx.Node{Kind: yamlx.Mapping, At: at, Pairs: []yamlx.Pair{
				{Key: yamlx.String("endpoint", at), Value: textList(at, endpoints...)},
				{Key: yamlx.String("registry", at), Value: yamlx.String(registry.name, at)},
			}})
		}
	}
	w.set(list(tables...), "settings", "container-registry", "mirrors")
}
