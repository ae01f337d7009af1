package ccdoc

import "github.com/liftoff/liftoff/internal/format/yamlx"

// OfImage joins an image's own files as cloud-init does: mappings merge, and any
// other value of a later file replaces the earlier one.
func OfImage(files []*yamlx.Node) Config {
	joined := Config{}.Tree()
	for _, file := range files {
		joined = layOver("", joined, file)
	}
	return Config{root: joined}
}

func layOver(_ string, earlier, later *yamlx.Node) *yamlx.Node {
	if earlier.Kind != yamlx.Mapping || later.Kind != yamlx.Mapping {
		return later
	}
	return joinMappings(earlier, later, layOver)
}
