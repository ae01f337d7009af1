package drift

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
	"github.com/liftoff/liftoff/internal/aws/reportstore"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/instance/accounts"
	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/instance/initrecord"
	"github.com/liftoff/liftoff/internal/instance/journal"
	"github.com/liftoff/liftoff/internal/instance/origin"
	"github.com/liftoff/liftoff/internal/instance/settings"
)

const (
	// verifyLimit ends a run that hangs, so that a timer's next one can come.
	verifyLimit = 10 * time.Minute
	// metadataLimit is short, since user data may have blocked IMDS for good.
	metadataLimit = time.Second
	publishLimit  = 20 * time.Second

	scriptsNote = "what scripts, steps and commands did is not tracked"
)

// Result is how a machine compares with its baseline.
type Result struct {
	report.Drift

	// HasVerdict is false while there is no boot to compare with.
	HasVerdict bool

	aws   *awsapi.Client
	store plan.Report
}

type verification struct {
	host    host.Host
	journal *journal.Journal
	plan    plan.Plan
	aws     *awsapi.Client
}

// Verify compares the machine with its baseline, and runs the plan's checks again.
// It fails only if the journal cannot be read.
func Verify(ctx context.Context, h host.Host) (Result, error) {
	ctx, cancel := context.WithTimeout(ctx, verifyLimit)
	defer cancel()
	j, err := journal.Current(h)
	if err != nil {
		return Result{}, err
	}
	v := verification{host: h, journal: j, plan: settings.InForce(h, j)}
	config := awsapi.Config{HTTPClient: &http.Client{Transport: settings.Transport(v.plan.Proxy)}}
	if j != nil {
		config.Identity = awsapi.Identity(j.Identity)
	}
	v.aws = awsapi.New(config)
	result := Result{aws: v.aws, store: v.plan.Report}
	switch {
	case j == nil:
		result.Drift = unchecked(initrecord.InstanceID(h), "the agent has not identified this instance in this boot; see systemctl status liftoff")
	case j.Report.Adopted:
		result.Drift = unchecked(j.Report.Instance, j.Report.Summary)
	case !j.IsSettled():
		result.Drift = unchecked(j.Report.Instance, "the boot has no verdict yet; wait for it with liftoff status --wait")
	default:
		result.Drift, result.HasVerdict = v.compare(ctx), true
	}
	result.Origin = origin.Of(j)
	return result, nil
}

func unchecked(instanceID, cause string) report.Drift {
	d := report.NewDrift(instanceID, time.Now().Truncate(time.Second), nil)
	d.Status, d.Cause = report.NotChecked, cause
	return d
}

func (v verification) compare(ctx context.Context) report.Drift {
	var checks []report.DriftItem
	var userData []string
	var beside sync.WaitGroup
	beside.Go(func() { checks = v.runChecks(ctx) })
	beside.Go(func() { userData = v.userDataNotes(ctx) })

	awaitWriter(ctx, v.host)
	b, unusable := load(v.host, v.journal.Report.Instance)
	subjects, states := b.subjects(), make([]state, len(b.Entries))
	readFiles(ctx, v.host, b.Salt, subjects, states)
	readSystem(ctx, v.host, subjects, states)
	beside.Wait()

	c := comparison{accounts: accounts.DB{Toolbox: host.Toolbox{Host: v.host}}, boot: v.journal.Boot, age: time.Since(v.journal.VerdictAt)}
	items := make([]report.DriftItem, 0, len(b.Entries)+len(checks))
	for i, was := range b.Entries {
		items = append(items, c.item(was, states[i]))
	}
	if unusable != nil {
		items = v.unrecorded()
	}
	d := report.NewDrift(v.journal.Report.Instance, time.Now().Truncate(time.Second), append(items, checks...))
	d.BaselineAt, d.Notes = b.At.Truncate(time.Second), slices.Concat(userData, v.bootNotes())
	if unusable != nil && d.Status == report.InSync {
		d.Status, d.Cause = report.NotChecked, unusable.Error()
	} else if unusable != nil {
		d.Notes = append(d.Notes, unusable.Error())
	}
	d.Notes = append(d.Notes, scriptsNote)
	return d
}

func bootOf(j *journal.Journal, inForce plan.Plan) Boot {
	return Boot{Instance: j.Report.Instance, Number: j.Boot, Plan: inForce, UserData: j.UserData}
}

// unrecorded names what a baseline would have had.
func (v verification) unrecorded() (items []report.DriftItem) {
	configs, _ := initrecord.Declarations(v.host, v.journal.Report.Instance) // The list is then only shorter.
	for _, s := range distinct(append(bootOf(v.journal, v.plan).declared(v.host), ofInit(configs)...)) {
		items = append(items, report.DriftItem{Kind: s.Kind, Name: s.label(), Status: report.NotChecked, Detail: "there is no record of it"})
	}
	return items
}

// userDataNotes falls back on what the agent saw at the start of a boot.
func (v verification) userDataNotes(ctx context.Context) []string {
	edited := slices.Contains(v.journal.Report.Notes, journal.EditedNote)
	if v.host.IsLive() && !v.journal.Abridged {
		ctx, cancel := context.WithTimeout(ctx, metadataLimit)
		defer cancel()
		if now, err := v.aws.UserData(ctx); err == nil {
			edited = !bytes.Equal(now, v.journal.UserData)
		} else if !edited {
			return []string{"the user data was not compared, because the instance metadata service did not answer"}
		}
	}
	if edited {
		return []string{journal.EditedNote}
	}
	return nil
}

func (v verification) bootNotes() (notes []string) {
	if v.journal.Report.Verdict == report.Failure {
		notes = append(notes, "the boot ended in FAILURE, so the baseline is of a machine that was not finished")
	}
	if slices.ContainsFunc(initrecord.Runs(v.host), func(run initrecord.Run) bool { return run.State == report.Running && !run.Killed }) {
		notes = append(notes, "cfn-init is running, so a difference may be its work")
	}
	return notes
}

// Publish sends the result to each report store of the plan or the image.
func (r Result) Publish(ctx context.Context) error {
	if !r.store.S3.IsSet() && !r.store.LogGroup.IsSet() {
		return errors.New("there is no report store: set report in the spec, or in /etc/liftoff/agent.yaml")
	}
	ctx, cancel := context.WithTimeout(ctx, publishLimit)
	defer cancel()
	return errors.Join(reportstore.PublishDrift(ctx, r.aws, r.store, r.Drift)...)
}
