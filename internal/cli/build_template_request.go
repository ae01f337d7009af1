package cli

import (
	"reflect"
	"slices"
	"time"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/build"
	"github.com/liftoff/liftoff/internal/author/cfnvalue"
	"github.com/liftoff/liftoff/internal/author/cfnwire"
	"github.com/liftoff/liftoff/internal/author/nodeconfig"
	"github.com/liftoff/liftoff/internal/author/spec"
	"github.com/liftoff/liftoff/internal/format/cfnexpr"
	"github.com/liftoff/liftoff/internal/format/plan"
)

func (f *buildFlags) wireRequest(job *wiringJob) cfnwire.Request {
	input, built := job.files[0].Name, job.built
	setting := func(path string, value plan.Value) cfnwire.Setting {
		s := cfnwire.Setting{Text: value.Text, Ref: value.Ref, At: diag.Position{File: input}}
		// What a flag has given stands on no line.
		if written := built.Spec.Positions.Node(path); written != nil && (value.Ref != "" || written.Text == value.Text) {
			s.At = written.At
		}
		return s
	}
	signal, launch := built.Signal, built.Spec.Launch(f.options.Launch())
	request := cfnwire.Request{
		UserData:    cfnvalue.Tree(built.Pieces),
		Built:       built.Origin,
		Stack:       setting("signal.stack", signal.Stack),
		Resource:    setting("signal.resource", signal.Resource),
		Handle:      setting("signal.handle", signal.Handle),
		Discover:    signal.Discover,
		Deadline:    time.Duration(signal.Timeout),
		ManagedNode: launch.Target == nodeconfig.Managed,
		CustomImage: launch.CustomImage,
		Launcher:    job.launcher,
	}
	if f.template.iam {
		request.Grant = &cfnwire.Grant{Plan: built.PlanForPolicy(), Bottlerocket: built.BottlerocketSignals}
	}
	addDeferred(&request, built.Pieces, built.Spec.Refs(), diag.Position{File: input})
	return request
}

// addDeferred adds each ref and function of the pieces once. home is for a ref that no line wrote.
func addDeferred(request *cfnwire.Request, pieces []build.Piece, written []spec.Ref, home diag.Position) {
	for _, piece := range pieces {
		var refs []cfnwire.Setting
		switch function := piece.Function; {
		case piece.Ref != "":
			refs = []cfnwire.Setting{{Ref: piece.Ref, At: home}}
			if i := slices.IndexFunc(written, func(ref spec.Ref) bool { return ref.Name == piece.Ref }); i >= 0 {
				refs[0].At = written[i].NameAt
			}
		case function != nil && !slices.ContainsFunc(request.Functions, func(e cfnexpr.Expr) bool { return reflect.DeepEqual(e, *function) }):
			request.Functions, refs = append(request.Functions, *function), cfnwire.RefsIn(*function)
		}
		for _, ref := range refs {
			if !slices.Contains(request.Refs, ref) {
				request.Refs = append(request.Refs, ref)
			}
		}
		addDeferred(request, piece.Base64, written, home)
	}
}
