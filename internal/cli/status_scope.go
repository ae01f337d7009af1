package cli

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/liftoff/liftoff/internal/author/filekind"
	"github.com/liftoff/liftoff/internal/aws/reportstore"
	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/format/userdata"
)

// A store outlives deployments, so by default only its recent reports count.
const (
	defaultSince     = "24h"
	defaultWaitSince = "15m"
)

// reader says which reports count. Its errors are usage errors.
func (f *statusFlags) reader(cmd *cobra.Command) (*reportstore.Reader, error) {
	from, err := reportstore.ParseLocation(f.from)
	if err != nil {
		return nil, err
	}
	if err := f.checkStoreFlags(cmd, from); err != nil {
		return nil, err
	}
	reader := &reportstore.Reader{
		From: from, Instance: f.instance, Group: f.group, Drift: f.drift, Brief: !f.json,
		// A boot is reported once, however long the instance then runs. A drift result goes stale.
		OldMembers: f.group != "" && f.since == "" && !f.drift,
	}
	if reader.Since, reader.Until, err = f.period(from, time.Now()); err != nil {
		return nil, err
	}
	if reader.Where, err = reportstore.ParseFilter(f.where); err != nil {
		return nil, fmt.Errorf("--where: %w", err)
	}
	if f.userData != "" {
		wanted, err := identifyFile(cmd, f.userData)
		if err != nil {
			return nil, fmt.Errorf("--user-data: %w", err)
		}
		reader.Keep = func(origin report.Origin) bool { return origin.Ran(wanted) }
	}
	return reader, nil
}

func (f *statusFlags) namesOneInstance(from reportstore.Location) bool {
	return from.IsOneReport() || f.instance != ""
}

func (f *statusFlags) checkStoreFlags(cmd *cobra.Command, from reportstore.Location) error {
	// An unset variable in a pipeline must not widen what counts.
	for _, name := range []string{"instance", "since", "until", "group", "user-data"} {
		if flag := cmd.Flags().Lookup(name); flag.Changed && flag.Value.String() == "" {
			return fmt.Errorf("--%s is empty", name)
		}
	}
	switch {
	case from.IsOneDrift() && !f.drift:
		return errors.New("that URL names a result of liftoff verify: add --drift")
	case from.IsOneReport() && !from.IsOneDrift() && f.drift:
		return errors.New("with --drift, one result's URL ends in .drift.json")
	case f.count < 1:
		return errors.New("--count must be 1 or more")
	case f.count > 1 && f.namesOneInstance(from):
		return errors.New("--count is for a group, and this names one instance")
	case f.group != "" && f.namesOneInstance(from):
		return errors.New("--group is for a group, and this names one instance")
	case f.timeout <= 0 || cmd.Flags().Changed("timeout") && !f.wait:
		return errors.New("--timeout takes a length of time such as 15m, and goes with --wait")
	case f.until != "" && f.wait:
		return errors.New("--until looks back, so it does not go with --wait; to limit the wait, use --timeout")
	}
	return nil
}

func (f *statusFlags) period(from reportstore.Location, now time.Time) (since, until time.Time, err error) {
	if f.until != "" {
		if until, err = parseMoment(f.until, now); err != nil {
			return since, until, fmt.Errorf("--until takes %w, not %q", err, f.until)
		}
	}
	text := f.since
	switch {
	case strings.EqualFold(text, "all"), text == "" && f.namesOneInstance(from):
		return since, until, nil
	case text == "" && f.wait:
		text = defaultWaitSince
	case text == "":
		text, now = defaultSince, cmp.Or(until, now)
	}
	if since, err = parseMoment(text, now); err != nil {
		return since, until, fmt.Errorf("--since takes %w, or all, not %q", err, text)
	}
	if !until.IsZero() && until.Before(since) {
		return since, until, fmt.Errorf("--until %s is before --since %s", f.until, f.since)
	}
	return since, until, nil
}

// parseMoment's error says what it takes.
func parseMoment(text string, now time.Time) (time.Time, error) {
	if at, err := time.Parse(time.RFC3339, text); err == nil {
		return at, nil
	}
	if age, err := time.ParseDuration(text); err == nil && age >= 0 {
		return now.Add(-age), nil
	}
	if days, err := strconv.ParseUint(strings.TrimSuffix(text, "d"), 10, 16); err == nil && strings.HasSuffix(text, "d") {
		return now.AddDate(0, 0, -int(days)), nil
	}
	return time.Time{}, errors.New("an age such as 90m or 7d, or a time such as 2026-01-31T09:00:00Z")
}

// periodNote is empty if reports of any time count.
func periodNote(reader *reportstore.Reader) string {
	since, until := reader.Since.UTC().Format(time.RFC3339), reader.Until.UTC().Format(time.RFC3339)
	period, flags := "since "+since, "--since changes"
	switch {
	case reader.Since.IsZero() && reader.Until.IsZero():
		return ""
	case reader.Since.IsZero():
		period, flags = "until "+until, "--until changes"
	case !reader.Until.IsZero():
		period, flags = "from "+since+" to "+until, "--since and --until change"
	}
	if reader.OldMembers {
		return "only reports " + period + " count, and older ones of the group's present instances; " + flags + " that"
	}
	return "only reports " + period + " count; " + flags + " that"
}

// identifyFile takes what liftoff build wrote, in base64 or not.
func identifyFile(cmd *cobra.Command, name string) (report.UserDataID, error) {
	files, findings := readBuildInputs(cmd.InOrStdin(), []string{name})
	if findings.HasErrors() {
		return report.UserDataID{}, errors.New(name + ": " + findings[0].Message)
	}
	data := files[0].Data
	if decoded, err := base64.StdEncoding.DecodeString(strings.TrimSpace(string(textfile.Decode(data)))); err == nil {
		data = decoded
	}
	switch kind := filekind.Of(data); {
	case len(data) == 0:
		return report.UserDataID{}, fmt.Errorf("%s is empty", name)
	case kind != filekind.UserData:
		return report.UserDataID{}, fmt.Errorf("%s is %s; give the user data that liftoff build writes", name, kind)
	}
	return userdata.Identify(data), nil
}

func (f *statusFlags) foldFields(cmd *cobra.Command) (by []reportstore.Field, err error) {
	if cmd.Flags().Changed("by") && len(f.by) == 0 {
		return nil, errors.New("--by is empty")
	}
	for _, name := range f.by {
		field, err := reportstore.ParseField(name)
		if err != nil {
			return nil, fmt.Errorf("--by: %w", err)
		}
		by = append(by, field)
	}
	return by, nil
}
