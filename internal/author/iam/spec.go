package iam

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"strings"

	"github.com/liftoff/liftoff/internal/author/nodeconfig"
	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

// StandIns has a value for each ref of a spec that is otherwise unfilled, by
// name, so that the spec can be built and its real plan read back.
type StandIns map[string]string

// StandInsFor leaves a spec's faults for the composer to report.
func StandInsFor(spec []byte, set map[string]string) StandIns {
	standIns := StandIns{}
	if root, _ := yamlx.Parse(textfile.Clean(spec), yamlx.InFile("")); root != nil {
		standIns.collect(root, "", "")
	}
	maps.DeleteFunc(standIns, func(name, _ string) bool { _, filled := set[name]; return filled })
	return standIns
}

// nodeKey stands for every key of the eks block, whose values are all checked alike.
const nodeKey = "eks"

func (s StandIns) collect(node *yamlx.Node, parent, key string) {
	// Keys under env are the user's own, and may be anything, even "ref".
	if parent == "env" {
		key = ""
	} else if parent == nodeKey && key != "proxy" || key == "eks" {
		key = nodeKey
	}
	if ref := node.Get("ref"); ref != nil && ref.Kind == yamlx.Scalar && key != "env" {
		// The longest is the most particular, and free text takes any of them.
		if value := standIn(ref.Text, key); len(value) > len(s[ref.Text]) {
			s[ref.Text] = value
		}
	}
	for _, item := range node.Items {
		s.collect(item, parent, key)
	}
	for _, pair := range node.Pairs {
		s.collect(pair.Value, key, pair.Key.Text)
	}
}

// standIn has the form that the key demands. The bare word passes for a name and for a digest.
func standIn(name, key string) string {
	word := fmt.Sprintf("f%x", sha256.Sum256([]byte(name)))[:2*sha256.Size]
	switch key {
	case nodeKey:
		return nodeconfig.Unfilled + word
	case "s3":
		return "s3://" + word[:32] + "/" + word
	case "url", "http", "https", "handle":
		return "https://" + word[:32] + ".invalid/" + word
	case "tcp":
		return word[:32] + "." + word[32:] + ".invalid:1"
	case "ssh_authorized_keys":
		return "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI" + strings.Repeat("A", 43) + " " + word
	}
	return word
}

// Plan reads the plan in user data that was built with s, and turns the stand-ins
// back into refs. User data without a plan has the zero one.
func (s StandIns) Plan(userData []byte) (plan.Plan, error) {
	document, err := mime.Read(userData)
	if err != nil {
		return plan.Plan{}, err
	}
	refs := map[string]string{}
	for name, value := range s {
		refs[value] = name
	}
	for _, part := range document.Parts {
		if !userdata.IsPlan(part) {
			continue
		}
		p, err := plan.FromBoothook(part.Body)
		plan.WalkValues(&p, func(_ string, value *plan.Value) {
			if name, unfilled := refs[value.Text]; unfilled {
				*value = plan.Value{Ref: name}
			}
		})
		return p, err
	}
	return plan.Plan{}, nil
}
