package plan

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// A plan with assets travels in two pieces. Its stub is in the user data, with what the
// boothook needs, and what it takes to tell of a failure. Its body is an object.

// Stub says where the rest of a plan is.
type Stub struct {
	// Body is the SHA-256 of the object, which is also its name.
	Body string `json:"body"`
	// Values are those of the body that were not known when it was written, by path.
	Values map[string]Value `json:"values,omitempty"`
}

// body is the content of that object.
type body struct {
	Plan
	// Scripts are the digests of the parts that travel as objects.
	Scripts []string `json:"scripts,omitempty"`
}

const digestPattern = `[0-9a-f]{64}`

// IsStub reports whether the rest of the plan is in an object.
func (p Plan) IsStub() bool { return p.Stub.Body != "" }

// AssetURL is where an instance finds the object with a digest.
func (p Plan) AssetURL(digest string) string {
	return strings.TrimRight(p.Assets.Text, "/") + "/" + digest
}

// Located makes a download of a file that is an asset.
func (p Plan) Located(f File) File {
	if f.Asset != "" {
		f.URL, f.SHA256, f.Asset = Value{Text: p.AssetURL(f.Asset)}, Value{Text: f.Asset}, ""
	}
	return f
}

// swapStubFields exchanges all that stays in the user data.
func swapStubFields(a, b *Plan) {
	a.Signal, b.Signal = b.Signal, a.Signal
	a.Report, b.Report = b.Report, a.Report
	a.Proxy, b.Proxy = b.Proxy, a.Proxy
	a.Agent, b.Agent = b.Agent, a.Agent
	a.Assets, b.Assets = b.Assets, a.Assets
	a.Node, b.Node = b.Node, a.Node
	a.Allow, b.Allow = b.Allow, a.Allow
}

func (p *Plan) walkBody(visit func(path string, value *Value)) {
	WalkValues(p, visit)
	walkValues("files", reflect.ValueOf(&p.Files).Elem(), visit)
}

// Split gives the stub of p, and the object that it names. scripts has the digests of
// the parts for which the user data has a [StandIn].
func (p Plan) Split(scripts []string) (stub Plan, object []byte, err error) {
	stub = Plan{Version: p.Version, Stub: Stub{Values: map[string]Value{}}}
	swapStubFields(&stub, &p)
	p.walkBody(func(path string, value *Value) {
		if value.Ref != "" {
			stub.Stub.Values[path], *value = *value, Value{}
		}
	})
	encoded, err := marshalASCII(body{p, scripts})
	if err != nil {
		return Plan{}, nil, err
	}
	var indented bytes.Buffer
	err = json.Indent(&indented, append(encoded, '\n'), "", "  ")
	stub.Stub.Body = Digest(indented.Bytes())
	return stub, indented.Bytes(), err
}

// Join undoes [Plan.Split]. The caller has checked the object's digest.
func (p Plan) Join(object []byte) (whole Plan, scripts []string, err error) {
	var b body
	if err := decode(object, p.Version, &b); err != nil {
		return Plan{}, nil, fmt.Errorf("the body of the plan is damaged: %w", err)
	}
	b.walkBody(func(path string, value *Value) {
		if filled, late := p.Stub.Values[path]; late {
			*value = filled
		}
	})
	swapStubFields(&b.Plan, &p)
	if problems := b.Validate(); len(problems) > 0 {
		return Plan{}, nil, fmt.Errorf("the body of the plan is damaged: %s: %s", problems[0].Path, problems[0].Message)
	}
	if b.IsStub() || b.Version != p.Version || slices.ContainsFunc(b.Scripts, func(digest string) bool { return !IsDigest(digest) }) {
		return Plan{}, nil, errors.New("the body of the plan is damaged: it is not as liftoff writes it")
	}
	return b.Plan, b.Scripts, nil
}

// IsDigest reports whether text can be the name of an object.
func IsDigest(text string) bool { return len(text) == 64 && matches(digestPattern, text) }

func (p Plan) validateAssets(found *problems) {
	checkURL("assets", p.Assets, found, "s3")
	if p.IsStub() && (!IsDigest(p.Stub.Body) || !p.Assets.IsSet()) {
		found.add("stub", "build it again from its spec", "a stub needs the digest of its body, and assets to find it in")
	}
}

// WithPlan gives a boothook whose shell is as it was, and which carries another plan.
func WithPlan(boothook []byte, p Plan) ([]byte, error) {
	before, _, after := Cut(boothook)
	encoded, err := marshalASCII(p)
	return fmt.Appendf(nil, "%s\n%s%s\n%s", before, marker, encoded, after), err
}
