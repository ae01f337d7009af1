// Package schema holds the JSON Schema of a spec.
package schema

import _ "embed" // For the directive below.

// As a string it stays in the binary's read-only data, and costs nothing at start-up.
//
//go:embed liftoff.schema.json
var text string

// JSON is the schema, in draft 7.
func JSON() string { return text }
