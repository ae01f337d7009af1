package build

import (
	"cmp"
	"io/fs"
	"time"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/lint/stack"
	"github.com/liftoff/liftoff/internal/author/spec"
	"github.com/liftoff/liftoff/internal/format/cfnexpr"
	"github.com/liftoff/liftoff/internal/format/plan"
)

// File is an input.
type File struct {
	Name string
	Data []byte
}

// Piece is a stretch of deferred user data. compose.Piece explains it.
type Piece struct {
	Text, Ref string
	Base64    []Piece
	Function  *cfnexpr.Expr
	// length is what the size check assumes of the function's value.
	length int
}

// Unfilled is what becomes of a ref that Options.Set does not fill.
type Unfilled int

// The choices. After Leave or Show, user data with such a ref is not fit to boot.
const (
	Refuse Unfilled = iota // It is an error.
	Leave                  // It stays a ref, and takes next to no room.
	Show                   // It stays a ref, and the user data has the word for its name.
	Defer                  // CloudFormation fills it.
)

// Result is one build. If a finding is an error, it has no UserData and no Pieces.
type Result struct {
	// UserData is the outcome, except under Defer, where Pieces are.
	UserData []byte
	Pieces   []Piece
	// Spec is as it was loaded, and empty for plain files.
	Spec *spec.Spec
	// Refs are those that no option has overridden, filled or not.
	Refs []spec.Ref
	// Unfilled names each part of a value that is still not known.
	Unfilled []string
	// Plan is the agent's, with unfilled refs still as refs. It is zero if no agent is needed.
	Plan plan.Plan
	// Objects must be below Plan.Assets before an instance boots.
	Objects []Object
	// Packed are the folders that went into them whole, as findings name them.
	Packed []string
	// Signal is the plan's, or what was asked of Bottlerocket.
	Signal plan.Signal
	// FilledSize is what user data with refs may come to once CloudFormation fills them. It is zero if there are none.
	FilledSize int
	// BottlerocketSignals means that the settings turn on that system's own signal.
	BottlerocketSignals bool
	// Origin is for wiring, which checks the build against its template.
	Origin stack.Built
	// Repairs are those of the Findings that tell of a fault which the outcome no longer has.
	Findings, Repairs diag.Findings
}

// HasDefaultDeadline reports a plan whose timeout nobody has given, so that it may be fitted to a stack's wait.
func (r Result) HasDefaultDeadline(options Options) bool {
	return options.Timeout == 0 && r.Spec.Signal.Timeout == 0 && time.Duration(r.Signal.Timeout) == plan.DefaultTimeout
}

// PlanForPolicy also has the signal of Bottlerocket, which takes no plan.
func (r Result) PlanForPolicy() plan.Plan {
	p := r.Plan
	p.Signal = r.Signal
	return p
}

// Spec builds a spec, whose files come from files. The spec can be built again.
func Spec(s *spec.Spec, files fs.FS, options Options, unfilled Unfilled) Result {
	s = s.In(files, ".")
	start := func() *builder { return newBuilder(s, s.Relative(files), options, unfilled) }
	if s.Findings.HasErrors() {
		return start().result(nil)
	}
	built := leanIfNeeded(start, (*builder).buildSpec)
	built.judgeAsTemplate(options, func(o Options) Result { return Spec(s, files, o, Defer) })
	return built
}

// Files builds what a spec would that lists the files as its parts.
func Files(files []File, options Options, unfilled Unfilled) Result {
	start := func() *builder { return newBuilder(&spec.Spec{}, nil, options, unfilled) }
	return leanIfNeeded(start, func(b *builder) []byte { return b.buildFiles(files) })
}

func (b *builder) result(userData []byte) Result {
	r := b.outcome
	r.Signal, r.Findings, r.Repairs = cmp.Or(r.Plan.Signal, b.spec.Signal), b.findings, b.repairs
	if b.marks != nil {
		r.Pieces, r.Origin = b.marks.split(string(userData)), b.origin()
	} else {
		r.UserData = userData
	}
	return r
}
