package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/spf13/cobra"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
	"github.com/liftoff/liftoff/internal/aws/reportstore"
	"github.com/liftoff/liftoff/internal/base/wait"
	"github.com/liftoff/liftoff/internal/format/report"
)

// A store outlives deployments, so by default only its recent reports count.
const (
	defaultSince     = "24h"
	defaultWaitSince = "15m"
)

func (f *statusFlags) registerStore(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.from, "from", "", "read a `STORE`: s3://bucket/prefix, one report's URL, /a/log/group or logs:NAME")
	flags.BoolVar(&f.drift, "drift", false, "with --from, show the results of liftoff verify --report in place of boots")
	flags.StringVar(&f.instance, "instance", "", "with --from, show only the instance with this `ID`")
	flags.StringVar(&f.since, "since", "", "with --from, leave out reports older than `AGE`: 90m, 7d, an RFC 3339 time, or all\n"+
		"(default "+defaultSince+"; "+defaultWaitSince+" with --wait; all for one instance)")
	flags.IntVar(&f.count, "count", 1, "with --from, SUCCESS or IN_SYNC takes reports from `N` instances")
	flags.DurationVar(&f.timeout, "timeout", time.Hour, "with --from and --wait, give up after this `TIME`")
	flags.StringVar(&f.region, "region", "", "with --from, the store's `REGION` (default: as for the AWS CLI)")
	cmd.MarkFlagsMutuallyExclusive("from", "root")
}

// refuseWithoutFrom keeps a flag from being quietly ignored.
func refuseWithoutFrom(cmd *cobra.Command) error {
	if cmd.Flags().Changed("drift") {
		return usageErrorf("--drift goes with --from; for this instance, run liftoff verify")
	}
	for _, name := range []string{"instance", "since", "count", "timeout", "region"} {
		if cmd.Flags().Changed(name) {
			return usageErrorf("--%s goes with --from", name)
		}
	}
	return nil
}

func (f *statusFlags) runOnStore(cmd *cobra.Command) error {
	reader, err := f.reader(cmd)
	if err != nil {
		return exitError{status: exitUsage, cause: err}
	}
	if reader.Client, err = deskClient(cmd, f.region, reader.From.IsLogGroup()); err != nil {
		return err
	}
	contents, err := f.watch(cmd.Context(), reader)
	if err != nil {
		return err
	}
	if !reader.Since.IsZero() {
		scope := "only reports since " + reader.Since.UTC().Format(time.RFC3339) + " count; --since changes that"
		contents.Notes = append([]string{scope}, contents.Notes...)
	}
	overview, verdict := f.summarize(contents)
	return f.conclude(cmd, overview, verdict, contents.Notes)
}

// summarize returns what to show, and the verdict to wait for and to exit by.
func (f *statusFlags) summarize(contents reportstore.Contents) (interface{ Text() string }, report.Verdict) {
	if !f.drift {
		overview := reportstore.Summarize(contents, f.count)
		return overview, overview.Verdict
	}
	overview := reportstore.SummarizeDrift(contents, f.count)
	verdicts := map[report.DriftStatus]report.Verdict{report.InSync: report.Success, report.Drifted: report.Failure, report.NotChecked: report.Pending}
	return overview, verdicts[overview.Status]
}

// reader finds the usage errors.
func (f *statusFlags) reader(cmd *cobra.Command) (*reportstore.Reader, error) {
	from, err := reportstore.ParseLocation(f.from)
	single := from.IsOneReport() || f.instance != ""
	switch {
	case err != nil:
		return nil, err
	case cmd.Flags().Changed("instance") && f.instance == "":
		return nil, errors.New("--instance is empty")
	case cmd.Flags().Changed("since") && f.since == "":
		return nil, errors.New("--since is empty")
	case from.IsOneDrift() && !f.drift:
		return nil, errors.New("that URL names a result of liftoff verify: add --drift")
	case from.IsOneReport() && !from.IsOneDrift() && f.drift:
		return nil, errors.New("with --drift, one result's URL ends in .drift.json")
	case f.count < 1:
		return nil, errors.New("--count must be 1 or more")
	case f.count > 1 && single:
		return nil, errors.New("--count is for a group, and this names one instance")
	case f.timeout <= 0 || cmd.Flags().Changed("timeout") && !f.wait:
		return nil, errors.New("--timeout takes a length of time such as 15m, and goes with --wait")
	}
	usual := defaultSince
	if single {
		usual = "all"
	} else if f.wait {
		usual = defaultWaitSince
	}
	since, err := parseSince(cmp.Or(f.since, usual), time.Now())
	return &reportstore.Reader{From: from, Instance: f.instance, Since: since, Drift: f.drift}, err
}

func parseSince(text string, now time.Time) (time.Time, error) {
	if strings.EqualFold(text, "all") {
		return time.Time{}, nil
	}
	if at, err := time.Parse(time.RFC3339, text); err == nil {
		return at, nil
	}
	if age, err := time.ParseDuration(text); err == nil && age >= 0 {
		return now.Add(-age), nil
	}
	if days, err := strconv.ParseUint(strings.TrimSuffix(text, "d"), 10, 16); err == nil && strings.HasSuffix(text, "d") {
		return now.AddDate(0, 0, -int(days)), nil
	}
	return time.Time{}, fmt.Errorf("--since takes an age such as 90m or 7d, a time such as 2026-01-31T09:00:00Z, or all, not %q", text)
}

func (f *statusFlags) watch(ctx context.Context, reader *reportstore.Reader) (reportstore.Contents, error) {
	const readLimit = 2 * time.Minute
	deadline, pause := time.Now().Add(f.timeout), wait.Growing(250*time.Millisecond, 2, 5*time.Second)
	for retry := 1; ; retry++ {
		reading, cancel := context.WithTimeout(ctx, readLimit)
		contents, err := reader.Read(reading)
		cancel()
		_, verdict := f.summarize(contents)
		switch left := time.Until(deadline); {
		case !f.wait || verdict != report.Pending || err != nil && !awsapi.Transient(err):
			return contents, err
		case left <= 0:
			contents.Notes = append(contents.Notes, "gave up waiting after "+f.timeout.String())
			return contents, err
		default:
			time.Sleep(min(pause(retry), left))
		}
	}
}

// deskClient finds credentials and a region as the AWS CLI does.
func deskClient(cmd *cobra.Command, region string, needsRegion bool) (*awsapi.Client, error) {
	ctx := cmd.Context()
	loaded, err := config.LoadDefaultConfig(ctx, config.WithRegion(region))
	if err != nil {
		return nil, fmt.Errorf("cannot load the AWS configuration: %w", err)
	}
	if _, err := loaded.Credentials.Retrieve(ctx); err != nil {
		return nil, fmt.Errorf("found no AWS credentials; set AWS_PROFILE or log in, as for the AWS CLI: %w", err)
	}
	options := awsapi.Config{Region: loaded.Region, Credentials: loaded.Credentials, Logger: newLogger(cmd.ErrOrStderr(), slog.LevelWarn)}
	// The client reads the variables itself, and they outrank a profile's endpoint_url.
	if os.Getenv("AWS_ENDPOINT_URL") == "" {
		options.Endpoint = aws.ToString(loaded.BaseEndpoint)
	}
	client := awsapi.New(options)
	// Away from EC2, nothing answers the question.
	asking, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if region, err = client.Region(asking); err != nil && needsRegion {
		return nil, usageErrorf("no region is configured: pass --region")
	}
	// Any region's S3 tells where a bucket is.
	return client.In(cmp.Or(region, "us-east-1")), nil
}
