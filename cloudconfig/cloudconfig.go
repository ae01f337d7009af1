// Package cloudconfig parses, checks, edits and merges #cloud-config. Every value
// keeps the meaning that PyYAML (YAML 1.1) gives it, and the place where it was written.
package cloudconfig

import (
	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/format/ccdoc"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// Config is one cloud-config. It never changes, and its zero value is empty.
type Config struct{ inner ccdoc.Config }

// Parse reads a cloud-config, with or without its first line, in UTF-8 or UTF-16.
// name is how findings refer to it. If the text cannot be used, the Config is empty
// and the findings say why.
func Parse(name string, text []byte) (Config, diag.Findings) {
	config, findings := ccdoc.Parse(ccdoc.Source{Text: textfile.Clean(text), Locate: yamlx.InFile(name)})
	return Config{config}, findings
}

// Check holds a config against the keys that cloud-init's modules read. A near miss
// of a known key is an error, and any other unknown key a warning. No finding shows a value.
func Check(config Config) diag.Findings { return ccdoc.Check(config.inner) }

// Merge makes one config of several without losing anything: lists append, mappings
// merge, and entries of users and write_files combine by name and path. Where two
// single values differ the later wins, with a warning that shows both origins.
func Merge(configs ...Config) (Config, diag.Findings) { return join(ccdoc.Merge, configs) }

// MergeAsCloudInit is what cloud-init makes of the configs as separate parts. The
// findings say what it silently loses.
func MergeAsCloudInit(configs ...Config) (Config, diag.Findings) {
	return join(ccdoc.MergeAsCloudInit, configs)
}

func join(merge func(...ccdoc.Config) (ccdoc.Config, diag.Findings), configs []Config) (Config, diag.Findings) {
	inner := make([]ccdoc.Config, len(configs))
	for i, config := range configs {
		inner[i] = config.inner
	}
	merged, findings := merge(inner...)
	return Config{merged}, findings
}

// Keys lists the top-level keys in order.
func (c Config) Keys() []string { return c.inner.Keys() }

// Bytes gives the config as ASCII, starting with #cloud-config. Comments, anchors
// and the merge rule are left out.
func (c Config) Bytes() ([]byte, error) { return c.inner.Bytes() }

// Get stores the value at a path in what into points to, as [encoding/json.Unmarshal]
// would, and reports whether there is one. Each step of the path is a key or, in a
// list, an index from 0. Values have cloud-init's types, so yes is true and 0644 is 420.
func (c Config) Get(into any, path ...string) (found bool, err error) {
	return c.inner.Get(into, path)
}

// Set gives a copy of the config with a value at a path, which is as for [Config.Get].
// The value is whatever [encoding/json.Marshal] makes of it, and a string stays a string
// however it looks. Mappings that are missing on the way are made, but not lists. A nil
// value, slice, map or pointer removes the key or the item; to write a null, pass it as a
// [encoding/json.RawMessage]. On an error, the config comes back as it was.
func (c Config) Set(value any, path ...string) (Config, error) {
	changed, err := c.inner.Set(value, path)
	return Config{changed}, err
}
