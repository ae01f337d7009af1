package rehearse

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/liftoff/liftoff/internal/base/logtail"
	"github.com/liftoff/liftoff/internal/base/wait"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/instance/cfnhup"
	"github.com/liftoff/liftoff/internal/instance/cfnlog"
	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/instance/initrecord"
	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
)

const (
	// askHupToPoll fails unless cfn-hup's daemon is running.
	askHupToPoll = `read -r pid <` + cfnhup.PIDFile + `; read -r name <"/proc/$pid/comm"; test "$name" = cfn-hup; kill -USR1 "$pid"`
	// hupStartLimit is for a daemon that a script has only just started, and hupAskLimit for its poll to begin.
	hupStartLimit, hupAskLimit = 3 * time.Second, 20 * time.Second
)

// Update is what came of changing the template under the running guest.
type Update struct {
	// Changed names the resources that were added or dropped, or whose metadata is different.
	Changed []string `json:"changed"`
	// Hooks are those of cfn-hup that ran.
	Hooks []report.Hook `json:"hooks"`
	// Log is what cfn-hup and cfn-init logged meanwhile, less their debugging.
	Log     []string `json:"log,omitempty"`
	Stubbed []Stub   `json:"stubbed,omitempty"`
	Notes   []string `json:"notes,omitempty"`
	// Failed means that a hook failed, or did not end in time.
	Failed bool `json:"failed"`
}

// Update changes the template to Config.Update, and follows the poll that cfn-hup makes next.
// Its error means that the rehearsal itself broke.
func (r *Rehearsal) Update(ctx context.Context) (*Update, error) {
	update := &Update{Changed: r.changedResources(), Hooks: []report.Hook{}, Notes: r.updateRemarks()}
	if r.isOff() {
		update.Notes = append(update.Notes, "the machine is off, so nothing applies the update")
		return update, nil
	}
	limited, cancel := context.WithTimeout(ctx, r.deadline())
	defer cancel()
	before := r.takeTraces()
	err := r.applyUpdate(limited, update.Changed, &before)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, errNoHup), errors.Is(err, errHupSilent):
		update.Notes = append(update.Notes, err.Error())
	case limited.Err() != nil:
		update.Failed, update.Notes = true, append(update.Notes, fmt.Sprintf("cfn-hup's poll had not ended after %s; --timeout gives it longer", r.deadline()))
	case err != nil:
		return nil, err
	}
	update.read(before, r.takeTraces())
	if err == nil && len(update.Hooks) == 0 && len(update.Changed) > 0 {
		update.Notes = append(update.Notes, "no hook ran, so the instance stays as it was: a hook's path and triggers must match what changed")
	}
	for _, hook := range update.Hooks {
		if lack, found := r.guestFacts().lackIn(hook.Summary + "\n" + logtail.Last(hook.LogTail)); found {
			update.Notes = append(update.Notes, lack.String())
		}
	}
	return update, nil
}

var (
	errNoHup     = errors.New("cfn-hup is not running, so nothing applies the update to this instance")
	errHupSilent = errors.New("cfn-hup did not ask the stack about any resource: see its log")
)

// applyUpdate first has cfn-hup see the finished stack, as it would long before any real update.
func (r *Rehearsal) applyUpdate(ctx context.Context, changed []string, before *traces) error {
	turn, err := r.pollHup(ctx)
	if err != nil {
		return err
	}
	*before = r.takeTraces()
	for _, id := range changed {
		r.stack.RemoveDetail(id)
	}
	r.serveResources(slices.DeleteFunc(slices.Clone(r.config.Update.Resources), func(resource Resource) bool {
		return !slices.Contains(changed, resource.ID)
	}), fakeaws.UpdateComplete)
	turn.Close()
	if turn, err = r.pollHup(ctx); err != nil {
		return err
	}
	return turn.Close()
}

// pollHup returns when cfn-hup has made a poll. It makes no other until the file is closed.
func (r *Rehearsal) pollHup(ctx context.Context) (*os.File, error) {
	holdsWithin := func(limit time.Duration, holds func() bool) bool {
		ctx, cancel := context.WithTimeout(ctx, limit)
		defer cancel()
		return wait.Poll(ctx, wait.Growing(pollInterval, 2, 250*time.Millisecond), holds) == nil
	}
	asked := len(r.cloud.CallsTo(fakeaws.CloudFormation))
	switch {
	case !holdsWithin(hupStartLimit, func() bool { return r.inGuest(ctx, askHupToPoll) == nil }):
		return nil, cmp.Or(ctx.Err(), errNoHup)
	case !holdsWithin(hupAskLimit, func() bool { return len(r.cloud.CallsTo(fakeaws.CloudFormation)) > asked }):
		return nil, cmp.Or(ctx.Err(), errHupSilent)
	}
	return container.LockFile(ctx, host.Host{Root: r.Guest.Root()}.Path(cfnhup.PollLock))
}

func (r *Rehearsal) changedResources() []string {
	described := func(resources []Resource) map[string]string {
		byID := map[string]string{}
		for _, resource := range resources {
			if byID[resource.ID] = resource.Type; resource.Metadata != nil {
				byID[resource.ID] += string(resource.Metadata.JSON())
			}
		}
		return byID
	}
	old, now, changed := described(r.config.Template.Resources), described(r.config.Update.Resources), []string{}
	for _, resource := range slices.Concat(r.config.Update.Resources, r.config.Template.Resources) {
		if old[resource.ID] != now[resource.ID] && !slices.Contains(changed, resource.ID) {
			changed = append(changed, resource.ID)
		}
	}
	return changed
}

func (r *Rehearsal) updateRemarks() (notes []string) {
	if !bytes.Equal(r.config.Template.userData, r.config.Update.userData) {
		notes = append(notes, "the user data changes too, and that is not rehearsed: liftoff diff says what it does to running instances")
	}
	added := slices.DeleteFunc(slices.Clone(r.config.Update.Unknown), func(name string) bool { return slices.Contains(r.config.Template.Unknown, name) })
	return slices.Concat(notes, standInRemark(added), r.config.Update.Notes)
}

// traces are what cfn-hup and its hooks have left in the guest so far.
type traces struct {
	hooks []report.Hook
	logs  [2]string
	stubs []Stub
}

func (r *Rehearsal) takeTraces() traces {
	t := traces{stubs: r.stubbed()}
	// Each is absent until something is written there.
	t.hooks, _ = initrecord.LastHooks(host.Host{Root: r.Guest.Root()}, r.instance.ID())
	for i, name := range []string{cfnlog.Hup, cfnlog.Init} {
		log, _ := r.Guest.ReadFile(name)
		t.logs[i] = string(log)
	}
	return t
}

func (u *Update) read(before, after traces) {
	for _, hook := range after.hooks {
		if !slices.ContainsFunc(before.hooks, func(earlier report.Hook) bool { return reflect.DeepEqual(earlier, hook) }) {
			u.Hooks, u.Failed = append(u.Hooks, hook), u.Failed || hook.State == report.Failed
		}
	}
	for i, stub := range after.stubs {
		if stub.Calls = stub.Calls[min(len(before.stubs[i].Calls), len(stub.Calls)):]; len(stub.Calls) > 0 {
			u.Stubbed = append(u.Stubbed, stub)
		}
	}
	u.Log = mergeLogs(strings.TrimPrefix(after.logs[0], before.logs[0]), strings.TrimPrefix(after.logs[1], before.logs[1]))
}

// mergeLogs orders the helpers' lines by time, and drops the time.
func mergeLogs(logs ...string) (messages []string) {
	type entry struct{ time, text string }
	var entries []entry
	for line := range strings.Lines(strings.Join(logs, "")) {
		stamp, rest, _ := strings.Cut(strings.TrimSpace(line), " [")
		switch level, message, _ := strings.Cut(rest, "] "); level {
		case "INFO":
			entries = append(entries, entry{stamp, message})
		case "WARNING", "ERROR":
			entries = append(entries, entry{stamp, strings.ToLower(level) + ": " + message})
		}
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return strings.Compare(a.time, b.time) })
	for _, e := range entries {
		messages = append(messages, e.text)
	}
	return messages
}
