// Package buildresult is what build --format result reads and prints: all that a tool
// such as the CDK construct needs to launch a spec, so that the tool holds no rules.
// docs/reference/build-result.md describes both documents.
package buildresult

import (
	"encoding/json"

	"github.com/liftoff/liftoff/diag"
)

// Version is that of the request and of the result. A result may gain fields within one.
const Version = 1

// Result has only its versions and Findings, if one of those is an error.
type Result struct {
	Version int `json:"version"`
	// Liftoff is the version of the program.
	Liftoff string `json:"liftoff"`
	// UserData is the value of the UserData property, and so comes to base64.
	UserData Value `json:"user_data"`
	// Policies are the launcher's CreationPolicy and UpdatePolicy, whole, by those names.
	Policies map[string]json.RawMessage `json:"policies"`
	Grants   []Grant                    `json:"grants"`
	Assets   []Asset                    `json:"assets"`
	Findings diag.Findings              `json:"findings"`
}

// Value is text of which some is not known yet: its pieces, joined.
type Value []Piece

// Piece has one of its fields.
type Piece struct {
	Text string `json:"text,omitempty"`
	// Ref is a name that the request has left open, or a pseudo parameter.
	Ref string `json:"ref,omitempty"`
	// Base64 stands for the base64 of a value. Only a result has it.
	Base64 Value `json:"base64,omitempty"`
	// Function is one of CloudFormation's, in which each ref is {"Ref": NAME}. Only a result has it.
	Function json.RawMessage `json:"function,omitempty"`
}

// Grant is a statement that allows each action on each resource.
type Grant struct {
	Sid       string   `json:"sid"`
	Actions   []string `json:"actions"`
	Resources []Value  `json:"resources"`
	// Conditions are by operator, and then by key.
	Conditions map[string]map[string]Value `json:"conditions,omitempty"`
}

// Asset is a file in the assets' folder, which must be below Request.Assets under the same name.
type Asset struct {
	// Name is SHA256, with .xz after it for an agent.
	Name   string `json:"name"`
	SHA256 string `json:"sha256"`
	Size   int64  `json:"size"`
	// Agent is the architecture, if this is an agent.
	Agent string `json:"agent,omitempty"`
}
