package spec

import (
	"cmp"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/cfnexpr"
	"github.com/liftoff/liftoff/internal/format/plan"
)

// Ref is one {ref: NAME} of a spec, or one name that a function looks up.
type Ref struct {
	Name string
	// Path is the key that it is the value of, such as steps[0].url.
	Path string
	Kind Kind
	// At is where findings about that key point, and NameAt where the name stands.
	At, NameAt diag.Position
}

// Kind is what a ref's place asks of its value.
type Kind int

// The kinds. Text is any that is no other.
const (
	Text Kind = iota
	Stack
	Handle
	Digest
	SSHKey
	Label
	ClusterName
	ClusterEndpoint
	ClusterCA
	ServiceCIDR
	TargetGroup
)

func kindOf(path string) Kind {
	switch {
	case strings.HasPrefix(path, "ssh_authorized_keys"):
		return SSHKey
	case strings.HasPrefix(path, "eks.labels."), strings.HasPrefix(path, "eks.taints"):
		return Label
	case strings.HasSuffix(path, ".sha256"):
		return Digest
	case strings.HasPrefix(path, "checks[") && strings.HasSuffix(path, ".target_group"):
		return TargetGroup
	}
	return map[string]Kind{
		"signal.stack": Stack, "signal.handle": Handle, "eks.cluster.name": ClusterName, "eks.cluster.endpoint": ClusterEndpoint,
		"eks.cluster.certificate_authority": ClusterCA, "eks.cluster.service_cidr": ServiceCIDR,
	}[path]
}

// WalkRefs visits each value that is a ref or a function, as a whole, in a fixed order.
// Filling one changes no other copy of the spec.
func (s *Spec) WalkRefs(visit func(Ref, *plan.Value)) {
	plan.WalkValues(s, func(path string, value *plan.Value) {
		if value.Ref == "" {
			return
		}
		ref := Ref{Name: value.Ref, Path: path, Kind: kindOf(path), At: s.Positions.At(path), NameAt: diag.Position{File: s.Name}}
		if at := s.Written(path, *value).At; at.Line > 0 {
			ref.NameAt = at
		}
		visit(ref, value)
	})
}

// Written is the value at a path as an expression, with positions if the spec wrote it so.
func (s *Spec) Written(path string, value plan.Value) cfnexpr.Expr {
	if node := s.Positions.Node(path); node != nil {
		if e, _ := cfnexpr.Parse(path, node); plan.ValueOf(e) == value {
			return e
		}
	}
	return value.Expr()
}

// Part is the ref to one name within the value that r stands for.
func (r Ref) Part(e cfnexpr.Expr) Ref {
	if e.String() != r.Name {
		r.Kind = Text
	}
	r.Name, r.NameAt = e.Name(), cmp.Or(e.At, r.NameAt)
	return r
}

// Refs lists the refs, those within functions too, in the order in which they are written.
func (s *Spec) Refs() (refs []Ref) {
	s.WalkRefs(func(ref Ref, value *plan.Value) {
		for _, e := range s.Written(ref.Path, *value).All() {
			if e.Name() != "" {
				refs = append(refs, ref.Part(e))
			}
		}
	})
	slices.SortStableFunc(refs, func(a, b Ref) int { return cmp.Or(a.At.Line-b.At.Line, a.At.Column-b.At.Column) })
	return refs
}

// Names gives each name of the refs once, in order.
func Names(refs []Ref) []string {
	names := make([]string, len(refs))
	for i, ref := range refs {
		names[i] = ref.Name
	}
	slices.Sort(names)
	return slices.Compact(names)
}
