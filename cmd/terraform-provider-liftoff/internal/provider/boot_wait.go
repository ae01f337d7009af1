package provider

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
	"github.com/liftoff/liftoff/internal/aws/reportstore"
	"github.com/liftoff/liftoff/internal/base/printable"
	"github.com/liftoff/liftoff/internal/base/wait"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/report"
)

const (
	// mostSkew is how wrong this machine's clock can be before AWS refuses its signatures.
	mostSkew = 15 * time.Minute
	// firstReadLimit keeps a store that never answers from using up the whole timeout.
	firstReadLimit = 2 * time.Minute
)

var bootPauses = wait.Growing(250*time.Millisecond, 2, 3*time.Second)

// bootWait is what a liftoff_boot waits for.
type bootWait struct {
	store     reportstore.Location
	instances int
	timeout   time.Duration
	instance  string
	// origin has the user data, and whatever else must match.
	origin report.Origin
}

// bootError is a wait that could read the store, and did not end well.
type bootError struct{ summary, detail string }

func (e bootError) Error() string { return e.detail }

// run returns the instances that succeeded.
func (w bootWait) run(ctx context.Context, client *awsapi.Client, clock *storeClock) ([]string, error) {
	waiting, cancel := context.WithTimeout(ctx, w.timeout)
	defer cancel()
	reader := reportstore.Reader{Client: client, From: w.store, Instance: w.instance, Since: clock.began.Add(-mostSkew)}
	first, cancelFirst := context.WithTimeout(waiting, firstReadLimit)
	defer cancelFirst()
	contents, err := reader.Read(first)
	if err != nil {
		return nil, err
	}
	for retry := 1; ; retry++ {
		seen := w.tally(contents, clock.start())
		switch {
		case len(seen.failed) > 0:
			return nil, failedBoot(seen.failed)
		case len(seen.succeeded) >= w.instances:
			return seen.succeeded, nil
		case !wait.Sleep(waiting, bootPauses(retry)):
			return nil, w.unfinished(seen, ctx.Err() != nil, nil)
		}
		if contents, err = reader.Read(waiting); err != nil && waiting.Err() != nil {
			return nil, w.unfinished(seen, ctx.Err() != nil, err)
		} else if err != nil {
			return nil, err
		}
	}
}

// bootTally is one reading of the store.
type bootTally struct {
	succeeded []string
	failed    []reportstore.Stored
	// ignored counts the other reports by what is wrong with them.
	ignored map[string]int
	notes   []string
}

func (w bootWait) tally(contents reportstore.Contents, began time.Time) bootTally {
	seen := bootTally{ignored: map[string]int{}, notes: contents.Notes}
	for _, r := range contents.Reports {
		switch why := w.objection(r, began); {
		case why != "":
			seen.ignored[why]++
		case r.Verdict == report.Failure:
			seen.failed = append(seen.failed, r)
		case r.Verdict == report.Success:
			seen.succeeded = append(seen.succeeded, r.Instance)
		}
	}
	slices.Sort(seen.succeeded)
	return seen
}

// objection says why a report does not count, and is empty if it does.
func (w bootWait) objection(r reportstore.Stored, began time.Time) string {
	switch {
	case r.StoredAt.Before(began):
		return "from before this apply"
	case r.Origin.UserDataSHA256 == "" && r.Origin.PlanSHA256 == "":
		return "with no digest of the user data; the image needs a newer liftoff"
	case !r.Origin.Ran(w.origin.UserDataID):
		return "for other user data"
	}
	const fromTags = `; set instance_metadata_tags = "enabled" in the launch template`
	for _, field := range []struct{ name, wanted, got, hint string }{
		{"image", w.origin.Image, r.Origin.Image, ""},
		{"group", w.origin.Group, r.Origin.Group, fromTags},
		{"launch template version", w.origin.LaunchTemplateVersion, r.Origin.LaunchTemplateVersion, fromTags},
	} {
		switch {
		case field.wanted == "" || field.got == field.wanted:
		case field.got != "":
			return "from another " + field.name
		// A boot may fail before it learns where it is. Only a SUCCESS has to prove that.
		case r.Verdict != report.Failure:
			return "with no " + field.name + field.hint
		}
	}
	return ""
}

// failedBoot indents what it quotes, since Terraform wraps every other line.
func failedBoot(failed []reportstore.Stored) error {
	first := failed[0]
	lines := []string{"  " + strings.TrimSuffix(first.Cause+" ["+first.Rule+"]", " []")}
	if len(first.LogTail) > 0 {
		lines = append(lines, "", "Last output:")
	}
	for _, line := range first.LogTail {
		lines = append(lines, "  "+line)
	}
	if others := len(failed) - 1; others > 0 {
		lines = append(lines, "", wording.Count(others, "other instance")+" failed too. liftoff status --from shows them all.")
	}
	return bootError{"The boot of " + printable.Line(first.Instance) + " failed", printable.Text(strings.Join(lines, "\n"))}
}

// unfinished takes the error of a read that the end of the wait cut short.
func (w bootWait) unfinished(seen bootTally, interrupted bool, lastRead error) error {
	summary := "Too few instances reported within " + w.timeout.String()
	if interrupted {
		summary = "The wait for the boot was interrupted"
	}
	lines := []string{fmt.Sprintf("%d of %s reported SUCCESS to %s during this apply.", len(seen.succeeded), wording.Count(w.instances, "instance"), w.store)}
	for _, why := range slices.Sorted(maps.Keys(seen.ignored)) {
		lines = append(lines, "  ignored "+wording.Count(seen.ignored[why], "report")+" "+why)
	}
	for _, note := range seen.notes {
		lines = append(lines, "  "+note)
	}
	if lastRead != nil && !errors.Is(lastRead, context.DeadlineExceeded) && !errors.Is(lastRead, context.Canceled) {
		lines = append(lines, "  the last read failed: "+lastRead.Error())
	}
	lines = append(lines, "", "Check that this apply launched instances, that they have the agent, and that their role may write to the store. "+
		"To accept instances that are already running, apply once with instances = 0.")
	return bootError{summary, printable.Text(strings.Join(lines, "\n"))}
}
