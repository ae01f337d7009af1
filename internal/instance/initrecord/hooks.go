package initrecord

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
	"github.com/liftoff/liftoff/internal/aws/reportstore"
	"github.com/liftoff/liftoff/internal/base/logtail"
	"github.com/liftoff/liftoff/internal/base/redact"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/instance/journal"
	"github.com/liftoff/liftoff/internal/instance/origin"
	"github.com/liftoff/liftoff/internal/instance/settings"
)

const (
	// maxHooks keeps all results, with their output, within one log event.
	maxHooks = 20
	// sendLimit is how long a store is tried at one poll.
	sendLimit = 20 * time.Second
	// newCausePause is the least time between reports that differ only in how a hook failed.
	newCausePause = 15 * time.Minute
	// reminderPause keeps a lasting failure within the day that status --from reads.
	reminderPause = 12 * time.Hour
)

// HookRun is an action of cfn-hup's that has just ended. The caller masks the secrets that it knows of.
type HookRun struct {
	Name, Trigger, Path string
	// Started comes from [time.Now].
	Started time.Time
	// Failure is such as "exited with status 1", and is empty if the action succeeded. It quotes no output.
	Failure string
	// Output is what the action wrote, of which the end is kept if it failed.
	Output string
}

// Hooks keeps the last result of each hook. An error from it is worth a warning,
// and is no failure of the hook's. It is not safe for concurrent use.
type Hooks struct {
	Host host.Host
	// AWS may be left out. The store is written with the instance's role, through the plan's proxy.
	AWS awsapi.Config
}

type hooksRecord struct {
	Version int `json:"version"`
	// Hooks has the latest last.
	Hooks []report.Hook `json:"hooks"`
	// Sent has the summary of each hook that the store knows to have failed.
	Sent   map[string]string `json:"sent,omitempty"`
	SentAt time.Time         `json:"sent_at,omitzero"`
}

func hooksFile(instanceID string) string { return journal.InstanceDir(instanceID) + "/cfn-hup.json" }

// LastHooks returns the last result of each hook that has run on an instance, the latest last.
func LastHooks(h host.Host, instanceID string) ([]report.Hook, error) {
	var record hooksRecord
	err := load(h, hooksFile(instanceID), &record)
	return record.Hooks, err
}

// Record keeps a hook's result for liftoff status, and then does as [Hooks.Send].
func (k Hooks) Record(ctx context.Context, run HookRun) error {
	id := k.instanceID(ctx)
	if id == "" {
		return errors.New("the hook's result was not recorded, because the instance's id is not known")
	}
	var record hooksRecord
	// A record that cannot be read is begun again.
	if load(k.Host, hooksFile(id), &record) != nil {
		record = hooksRecord{}
	}
	record.add(k.result(run))
	// The store may be able to hear of the full disk that failed the hook.
	return errors.Join(store(k.Host, hooksFile(id), record), k.send(ctx, id, record))
}

// Send tells the plan's or the image's report store, if there is one, that a hook has
// begun to fail or has recovered. It costs nothing where the store knows already.
func (k Hooks) Send(ctx context.Context) error {
	// Most polls end here, without asking who this is.
	if !slices.ContainsFunc(k.Host.List(journal.InstancesDir), func(id string) bool { return k.Host.Exists(hooksFile(id)) }) {
		return nil
	}
	id := k.instanceID(ctx)
	var record hooksRecord
	if err := load(k.Host, hooksFile(id), &record); err != nil {
		return err
	}
	return k.send(ctx, id, record)
}

func (k Hooks) instanceID(ctx context.Context) string {
	if id := InstanceID(k.Host); id != "" {
		return id
	}
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	instance, _ := awsapi.New(k.AWS).Instance(ctx)
	return instance.ID
}

func (k Hooks) result(run HookRun) report.Hook {
	took := time.Since(run.Started)
	hook := report.Hook{
		Name: run.Name, Trigger: run.Trigger, Path: run.Path, State: report.Done,
		StartedAt: run.Started.UTC().Truncate(time.Second), Elapsed: report.InSeconds(took),
	}
	if run.Failure == "" {
		return hook
	}
	hook.State, hook.Failures = report.Failed, 1
	hook.Summary, hook.LogTail = logtail.Shorten(redact.URLs(run.Failure), maxReasonLength), logtail.Lines(lastOutput(run.Output))
	// Most actions run cfn-init, which prints no more than the name of what failed.
	began := Uptime() - took
	for _, last := range slices.Backward(Runs(k.Host)) {
		if last.Origin == FromHook && last.Start >= began && last.State == report.Failed {
			hook.Summary = last.Failure.Summary()
			if tail := logtail.Lines(last.Failure.Output); len(tail) > 0 {
				hook.LogTail = tail
			}
			break
		}
	}
	return hook
}

func (r *hooksRecord) add(hook report.Hook) {
	if i := slices.IndexFunc(r.Hooks, func(h report.Hook) bool { return h.Name == hook.Name }); i >= 0 {
		if hook.State == report.Failed {
			hook.Failures += r.Hooks[i].Failures
		}
		r.Hooks = slices.Delete(r.Hooks, i, i+1)
	}
	r.Version, r.Hooks = Version, append(r.Hooks[max(len(r.Hooks)-maxHooks+1, 0):], hook)
}

func (r *hooksRecord) failing() map[string]string {
	summaries := map[string]string{}
	for _, hook := range r.Hooks {
		if hook.State == report.Failed {
			summaries[hook.Name] = hook.Summary
		}
	}
	return summaries
}

// isDue reports whether the store is to be told.
func (r *hooksRecord) isDue(now time.Time) bool {
	// The clock may have been set back.
	failing, age := r.failing(), now.Sub(r.SentAt).Abs()
	for _, hook := range r.Hooks {
		sent, known := r.Sent[hook.Name]
		if hook.State == report.Failed && (!known || sent != hook.Summary && age >= newCausePause || age >= reminderPause && hook.StartedAt.After(r.SentAt)) {
			return true
		}
	}
	return len(failing) != len(r.Sent)
}

func (k Hooks) send(ctx context.Context, id string, record hooksRecord) error {
	if !record.isDue(time.Now()) {
		return nil
	}
	// Without a journal, the image's defaults may still name a store.
	j, _ := journal.ThisBoot(k.Host)
	if j == nil {
		j, _ = journal.Load(k.Host, id)
	}
	inForce := settings.InForce(k.Host, j)
	if !inForce.Report.S3.IsSet() && !inForce.Report.LogGroup.IsSet() {
		return nil
	}
	if k.AWS.HTTPClient == nil {
		k.AWS.HTTPClient = &http.Client{Transport: settings.Transport(inForce.Proxy)}
	}
	ctx, cancel := context.WithTimeout(ctx, sendLimit)
	defer cancel()
	failures := reportstore.PublishHooks(ctx, awsapi.New(k.AWS), inForce.Report, report.Hooks{Version: report.Version, Instance: id, Origin: origin.Of(j), Hooks: record.Hooks})
	// One store that refuses must not get the other flooded.
	if both := inForce.Report.S3.IsSet() && inForce.Report.LogGroup.IsSet(); len(failures) == 0 || both && len(failures) == 1 {
		record.Sent, record.SentAt = record.failing(), time.Now().UTC()
		failures = append(failures, store(k.Host, hooksFile(id), record))
	}
	return errors.Join(failures...)
}
