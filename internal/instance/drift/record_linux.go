package drift

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/instance/initrecord"
	"github.com/liftoff/liftoff/internal/instance/journal"
	"github.com/liftoff/liftoff/internal/instance/settings"
)

// recordLimit ends a recording. What is unread by then is not checked later.
const recordLimit = 2 * time.Minute

// Record stores the baseline of an instance that has come to its verdict. It calls
// filesRead before it goes on to the slower tools. The caller holds the [Lock].
func Record(ctx context.Context, h host.Host, boot Boot, filesRead func()) error {
	ctx, cancel := context.WithTimeout(ctx, recordLimit)
	defer cancel()
	configs, unlisted := initrecord.Declarations(h, boot.Instance)
	b := baseline{Version: version, At: time.Now().UTC(), Salt: rand.Text()}
	subjects := distinct(append(boot.declared(h), ofInit(configs)...))
	states := make([]state, len(subjects))
	readFiles(ctx, h, b.Salt, subjects, states)
	filesRead()
	readSystem(ctx, h, subjects, states)
	for i, s := range subjects {
		b.Entries = append(b.Entries, entry{s, states[i], boot.Number})
	}
	return errors.Join(unlisted, b.save(h, boot.Instance))
}

// BeforeHook is for cfn-hup, which calls after when the hook has ended. What the hook
// changes or has cfn-init apply becomes the expected state, and other drift stays drift.
// Neither does anything on an instance that has no baseline.
func BeforeHook(ctx context.Context, h host.Host) (after func() error) {
	hook := hookRun{host: h, began: initrecord.Uptime(), before: map[identity]state{}}
	hook.lookBefore(ctx)
	return func() error { return hook.update(ctx) }
}

type hookRun struct {
	host  host.Host
	began time.Duration
	// before is empty if the hook began before the verdict.
	before map[identity]state
	// fromInit has what cfn-init had declared by then.
	fromInit []subject
}

func (r *hookRun) lookBefore(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, recordLimit)
	defer cancel()
	id := initrecord.InstanceID(r.host)
	awaitWriter(ctx, r.host)
	// The update meets the same errors, and reports them.
	b, _ := load(r.host, id)
	configs, _ := initrecord.Declarations(r.host, id)
	r.fromInit = ofInit(configs)
	for i, found := range observe(ctx, r.host, b.Salt, b.subjects()) {
		r.before[b.Entries[i].identity()] = found
	}
}

func (r *hookRun) update(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, recordLimit)
	defer cancel()
	j, err := journal.Current(r.host)
	if j == nil {
		return err
	}
	defer Lock(ctx, r.host)()
	id := j.Report.Instance
	b, err := load(r.host, id)
	if errors.Is(err, errNoBaseline) {
		return nil
	} else if err != nil {
		return err
	}
	configs, err := initrecord.Declarations(r.host, id)
	if err != nil {
		return err
	}
	expected := map[identity]entry{}
	for _, e := range b.Entries {
		expected[e.identity()] = e
	}
	runs := slices.DeleteFunc(initrecord.Runs(r.host), func(run initrecord.Run) bool { return run.Start < r.began })
	kept, applied := b.subjects(), setOf(ofInit(appliedBy(runs, configs)))
	// What the metadata no longer lists is let go, unless the user data has it too.
	// A run that failed has not listed all.
	if !slices.ContainsFunc(runs, func(run initrecord.Run) bool { return run.State != report.Done }) {
		listed := setOf(r.fromInit)
		kept = slices.DeleteFunc(kept, func(s subject) bool { return listed[s.identity()] })
	}
	subjects := distinct(slices.Concat(kept, bootOf(j, settings.InForce(r.host, j)).stillExpected(r.host, expected), ofInit(configs)))

	b.At, b.Entries = time.Now().UTC(), nil
	for i, now := range observe(ctx, r.host, b.Salt, subjects) {
		key := subjects[i].identity()
		old, known := expected[key]
		before, seen := r.before[key]
		changed := !seen || now != before && now.Unread == "" && before.Unread == ""
		if !known || changed || applied[key] {
			old = entry{subjects[i], now, j.Boot}
		}
		b.Entries = append(b.Entries, old)
	}
	return b.save(r.host, id)
}

func appliedBy(runs []initrecord.Run, configs []initrecord.DeclaredConfig) []initrecord.DeclaredConfig {
	return slices.DeleteFunc(slices.Clone(configs), func(config initrecord.DeclaredConfig) bool {
		return !slices.ContainsFunc(runs, func(run initrecord.Run) bool {
			return run.Source() == config.Source &&
				slices.ContainsFunc(run.Spans, func(span initrecord.Span) bool { return span.Config == config.Config })
		})
	})
}

// stillExpected leaves out what an edit to the user data has declared since the verdict.
func (b Boot) stillExpected(h host.Host, expected map[identity]entry) []subject {
	return slices.DeleteFunc(b.declared(h), func(s subject) bool { return expected[s.identity()].Kind == "" })
}

func setOf(subjects []subject) map[identity]bool {
	set := map[identity]bool{}
	for _, s := range subjects {
		set[s.identity()] = true
	}
	return set
}
