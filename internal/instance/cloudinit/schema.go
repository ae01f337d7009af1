//go:build linux

package cloudinit

import (
	"encoding/json"
	"io/fs"
	"os"
	"path"
	"slices"

	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/internal/instance/host"
)

// schema is as much of a JSON Schema as it takes to list the keys.
type schema struct {
	Ref                 string            `json:"$ref"`
	Definitions         map[string]schema `json:"$defs"`
	Properties          map[string]schema
	PatternProperties   map[string]schema
	Items               *schema
	AllOf, AnyOf, OneOf []schema
}

// installedKeys lists the keys that this machine's cloud-init knows, as paths.
// Before 22.2 it has no schema, and no key that the table lacks.
func installedKeys(h host.Host) []string {
	var keys []string
	for _, prefix := range []string{"usr/lib", "usr/local/lib"} {
		files, _ := fs.Glob(os.DirFS(h.Root), prefix+"/python3*/*-packages/cloudinit/config/schemas/schema-cloud-config-v*.json")
		for _, file := range files {
			data, _ := h.ReadFile("/" + file)
			keys = append(keys, keysInSchema(data)...)
		}
	}
	return keys
}

func keysInSchema(data []byte) []string {
	var root schema
	// What has another shape is skipped, and the rest is still read.
	_ = json.Unmarshal(data, &root)
	var keys []string
	type use struct{ ref, at string }
	followed := map[use]bool{}
	var walk func(s schema, at string)
	walk = func(s schema, at string) {
		const longestPath = 80
		if s.Ref != "" && len(at) < longestPath && !followed[use{s.Ref, at}] {
			followed[use{s.Ref, at}] = true
			walk(root.Definitions[path.Base(s.Ref)], at)
		}
		for name, value := range s.Properties {
			keys = append(keys, yamlx.Join(at, name))
			walk(value, yamlx.Join(at, name))
		}
		for _, value := range s.PatternProperties {
			walk(value, at+".*")
		}
		if s.Items != nil {
			walk(*s.Items, at)
		}
		for _, choice := range slices.Concat(s.AllOf, s.AnyOf, s.OneOf) {
			walk(choice, at)
		}
	}
	walk(root, "")
	return keys
}
