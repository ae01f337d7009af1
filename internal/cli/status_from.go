package cli

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/spf13/cobra"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
	"github.com/liftoff/liftoff/internal/aws/reportstore"
	"github.com/liftoff/liftoff/internal/base/wait"
	"github.com/liftoff/liftoff/internal/format/report"
)

func (f *statusFlags) registerStore(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.from, "from", "", "read a `STORE`: s3://bucket/prefix, one report's URL, /a/log/group or logs:NAME")
	flags.BoolVar(&f.drift, "drift", false, "with --from, show the results of liftoff verify --report in place of boots")
	flags.StringVar(&f.instance, "instance", "", "with --from, show only the instance with this `ID`")
	flags.StringVar(&f.since, "since", "", "with --from, leave out reports older than `AGE`: 90m, 7d, an RFC 3339 time, or all\n"+
		"(default "+defaultSince+"; "+defaultWaitSince+" with --wait; all for one instance)")
	flags.StringVar(&f.until, "until", "", "with --from, leave out reports newer than `AGE`; the default of --since then counts back from there")
	flags.StringVar(&f.group, "group", "", "with --from, show the Auto Scaling group `NAME`, and its instances that have not reported")
	flags.StringArrayVar(&f.where, "where", nil, "with --from, count only reports with `FIELD=VALUE` (repeatable); the fields are\n"+reportstore.FieldNames())
	flags.StringVar(&f.userData, "user-data", "", "with --from, count only instances that got the built user data in `FILE`")
	flags.StringSliceVar(&f.by, "by", nil, "with --from, keep instances apart that differ in these `FIELDS`, such as image,zone")
	flags.IntVar(&f.count, "count", 1, "with --from, SUCCESS or IN_SYNC takes reports from `N` instances")
	flags.DurationVar(&f.timeout, "timeout", time.Hour, "with --from and --wait, give up after this `TIME`")
	flags.StringVar(&f.region, "region", "", "with --from, the `REGION` of the log group and of --group (default: as for the AWS CLI)")
	cmd.MarkFlagsMutuallyExclusive("from", "root")
}

// refuseWithoutFrom keeps a flag from being quietly ignored.
func refuseWithoutFrom(cmd *cobra.Command) error {
	if cmd.Flags().Changed("drift") {
		return usageErrorf("--drift goes with --from; for this instance, run liftoff verify")
	}
	for _, name := range []string{"instance", "since", "until", "group", "where", "user-data", "by", "count", "timeout", "region"} {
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
	by, err := f.foldFields(cmd)
	if err != nil {
		return exitError{status: exitUsage, cause: err}
	}
	if reader.Client, err = deskClient(cmd, f.region, reader.From.IsLogGroup() || f.group != ""); err != nil {
		return err
	}
	contents, err := f.watch(cmd.Context(), reader, newProgressLine(cmd.ErrOrStderr()))
	if err != nil {
		return err
	}
	if note := periodNote(reader); note != "" {
		contents.Notes = append([]string{note}, contents.Notes...)
	}
	overview, verdict := f.summarize(contents, by...)
	return f.conclude(cmd, overview, verdict, contents.Notes)
}

// summarize returns what to show, and the verdict to wait for and to exit by.
func (f *statusFlags) summarize(contents reportstore.Contents, by ...reportstore.Field) (interface{ Text() string }, report.Verdict) {
	if !f.drift {
		overview := reportstore.Summarize(contents, f.count, by...)
		return overview, overview.Verdict
	}
	overview := reportstore.SummarizeDrift(contents, f.count, by...)
	verdicts := map[report.DriftStatus]report.Verdict{report.InSync: report.Success, report.Drifted: report.Failure, report.NotChecked: report.Pending}
	return overview, verdicts[overview.Status]
}

func (f *statusFlags) watch(ctx context.Context, reader *reportstore.Reader, progress *progressLine) (reportstore.Contents, error) {
	reader.Progress = progress.update
	deadline, pause := time.Now().Add(f.timeout), wait.Growing(250*time.Millisecond, 2, 5*time.Second)
	for retry := 1; ; retry++ {
		progress.begin()
		contents, err := reader.Read(ctx)
		progress.end()
		if !f.wait {
			return contents, err
		}
		_, verdict := f.summarize(contents)
		switch left := time.Until(deadline); {
		case verdict != report.Pending || err != nil && !awsapi.Transient(err):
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
