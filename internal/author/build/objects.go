package build

import (
	"bytes"
	"io"
	"io/fs"
	"slices"

	"github.com/liftoff/liftoff/internal/format/assets"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/mime"
)

// Object is an asset: something that travels beside the user data, in S3.
type Object struct {
	// Name is its place below the prefix, which is its SHA-256 in hex.
	Name string
	Size int64
	// Open reads it from the start. It may read the spec's files again.
	Open func() (io.ReadCloser, error)
}

// Source serves the objects of this build, and is nil if there are none.
func (r Result) Source() assets.Source {
	if len(r.Objects) == 0 {
		return nil
	}
	return func(digest string) (io.ReadCloser, error) {
		if i := slices.IndexFunc(r.Objects, func(o Object) bool { return o.Name == digest }); i >= 0 {
			return r.Objects[i].Open()
		}
		return nil, fs.ErrNotExist
	}
}

// WithoutAssets is for a caller that cannot store objects, without which a stub cannot boot.
func (r Result) WithoutAssets() Result {
	if len(r.Objects) > 0 {
		r.UserData, r.Pieces = nil, nil
		r.Findings = append(r.Findings, rule.InvalidValue.At(r.Spec.Positions.At("assets"),
			"build it with the liftoff command, or remove the key", "nothing here can upload the assets"))
	}
	return r
}

func (b *builder) addObject(object Object) {
	if !slices.ContainsFunc(b.outcome.Objects, func(o Object) bool { return o.Name == object.Name }) {
		b.outcome.Objects = append(b.outcome.Objects, object)
	}
}

func (b *builder) addText(text []byte) (digest string) {
	digest = plan.Digest(text)
	b.addObject(ObjectOf(digest, text))
	return digest
}

// ObjectOf is an object that is held in memory.
func ObjectOf(name string, data []byte) Object {
	return Object{name, int64(len(data)), func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil }}
}

// carrier is the boothook for a plan. With assets it holds a stub, and the scripts move to objects.
func (b *builder) carrier(p plan.Plan) ([]byte, error) {
	if !p.Assets.IsSet() {
		return p.BoothookStoring(!b.lean)
	}
	stub, body, err := p.Split(b.moveScripts())
	if err != nil {
		return nil, err
	}
	b.addText(body)
	b.shares = slices.DeleteFunc(b.shares, func(s share) bool { return s.part.Type == "" }) // Those are files.
	return stub.BoothookStoring(!b.lean)
}

// moveScripts leaves the parts that only cloud-init can make into programs, such as jinja templates,
// and those that CloudFormation completes.
func (b *builder) moveScripts() (digests []string) {
	for i, p := range b.pieces {
		if !p.IsScript() && p.Type != mime.TypeBoothook || !bytes.HasPrefix(p.Body, []byte("#!")) || b.marks.areIn(p.Body) {
			continue
		}
		digest := b.addText(p.Body)
		if b.pieces[i].Body = plan.StandIn(digest); !slices.Contains(digests, digest) {
			digests = append(digests, digest)
		}
		b.shares = slices.DeleteFunc(b.shares, func(s share) bool { return s.name == p.source && bytes.Equal(s.part.Body, p.Body) })
		b.shares = append(b.shares, share{p.source, b.pieces[i].Part})
	}
	return digests
}
