// Package embedded is the model of a user data that is found inside another file,
// such as a Terraform plan or a Karpenter manifest. Each package below it reads one
// kind of file into this model, and package readers chooses among them.
package embedded

import (
	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/nodeconfig"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// Reader finds each user data in a file, which is as it was saved: it may have a byte
// order mark or CRLF. The findings are about the file around the user data.
type Reader func(name string, data []byte) ([]UserData, diag.Findings)

// UserData is one user data, and what the file around it says of its launch.
type UserData struct {
	// Name tells it from the others in its file: an address, or an object's name.
	Name string
	// At is where the file gives it.
	At diag.Position
	Value
	// Locate maps a line and column of the decoded user data to the file.
	// If it is nil, every finding is at At.
	Locate yamlx.Locator
	// Before is the value that a plan replaces, or nil if there is none.
	Before *Value
	// Type is that of a Terraform resource, or empty.
	Type string
	// NodeClass says that it is the userData of one of Karpenter's EC2NodeClasses.
	NodeClass bool
	// Added, Removed and Replaced say what a plan does to the resource as a whole.
	Added, Removed, Replaced bool

	// Launch is zero unless the user data is known to be for an EKS node.
	Launch nodeconfig.Launch
	// Family is the image's family as a spec's family key spells it, or empty.
	Family string
	// Image is the name, alias or SSM parameter of the image, or empty.
	Image string
	// Tokens is what the launch asks of calls to the metadata service.
	Tokens Tokens
}

// Value is the content of a user data at one time.
type Value struct {
	// Data may be in any encoding that package mime reads.
	Data []byte
	// Unknown says why there is no Data, in words that follow "it is", such as
	// "known only after apply". It is empty if Data is known.
	Unknown string
	// Digest is the hash that is stored in place of Data, if any.
	Digest string
	// Sensitive says that no part of Data may be shown.
	Sensitive bool
	// Absent says that there is no user data, as after a plan that destroys it.
	Absent bool
}

// Tokens says whether the metadata service wants a session token (IMDSv2).
// It is empty if the file does not say.
type Tokens string

// The values of EC2's HttpTokens.
const (
	TokensOptional Tokens = "optional"
	TokensRequired Tokens = "required"
)

// Position is the place in the file of a line and column of the user data.
func (u UserData) Position(line, column int) diag.Position {
	if u.Locate == nil {
		return u.At
	}
	return u.Locate(line, column)
}
