package cli

import (
	"cmp"
	"context"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/instance/initrecord"
	"github.com/liftoff/liftoff/internal/instance/install"
	"github.com/liftoff/liftoff/internal/instance/journal"
)

type statusFlags struct {
	root       string
	wait, json bool
	// The rest go with --from.
	from, instance, since, until, region string
	group, userData                      string
	where, by                            []string
	drift                                bool
	count                                int
	timeout                              time.Duration
}

func newStatusCommand() *cobra.Command {
	var flags statusFlags
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show the verdict, its cause and a timeline",
		Long: `Shows how this instance's first boot ended. With --from it reads a report store
instead, and explains a dead instance, or a group with equal causes folded together.
The last result of each of cfn-hup's hooks follows, and does not change the verdict.
With --from and --drift it shows what liftoff verify --report has sent instead.

Exits 0 for SUCCESS or IN_SYNC, 1 for any FAILURE or drift, and 3 while there is no verdict.`,
		Example: `  sudo liftoff status --wait --json
  liftoff status --from s3://boot-reports/web
  liftoff status --from /boot/web --wait --count 3
  liftoff status --from s3://boot-reports/web --group web --by image,version
  liftoff status --from s3://boot-reports/web --drift`,
		Args: cobra.NoArgs,
		RunE: action(flags.run),
	}
	cmd.Flags().BoolVar(&flags.wait, "wait", false, "wait for the verdict")
	cmd.Flags().BoolVar(&flags.json, "json", false, "print JSON")
	rootFlag(cmd, &flags.root, "read the disk mounted at `DIR`")
	flags.registerStore(cmd)
	return cmd
}

func (f *statusFlags) run(cmd *cobra.Command, _ []string) error {
	if cmd.Flags().Changed("from") {
		return f.runOnStore(cmd)
	}
	if err := refuseWithoutFrom(cmd); err != nil {
		return err
	}
	h, err := host.At(f.root)
	if err != nil {
		return err
	}
	r, err := localReport(cmd.Context(), h, f.wait)
	if err != nil {
		return withRootHint(err)
	}
	status := localStatus{Report: r}
	if id := cmp.Or(r.Instance, initrecord.InstanceID(h)); id != "" {
		if status.Hooks, err = initrecord.LastHooks(h, id); err != nil {
			status.Note("cfn-hup's results cannot be shown: " + err.Error())
		}
	}
	return f.conclude(cmd, status, r.Verdict, nil)
}

// localStatus is the boot's report, and beside it what cfn-hup has done since.
type localStatus struct {
	report.Report

	Hooks []report.Hook `json:"hooks,omitempty"`
}

func (s localStatus) Text() string { return s.Report.Text() + report.HooksText("cfn-hup", s.Hooks) }

// conclude prints a report or an overview, and exits by its verdict.
func (f *statusFlags) conclude(cmd *cobra.Command, shown interface{ Text() string }, verdict report.Verdict, notes []string) (err error) {
	if f.json {
		err = printStatusJSON(cmd.OutOrStdout(), shown)
	} else {
		_, err = io.WriteString(cmd.OutOrStdout(), shown.Text())
		printNotes(cmd, notes)
	}
	switch {
	case err != nil || verdict == report.Success:
		return err
	case verdict == report.Failure:
		return exitWith(exitFailed)
	}
	return exitWith(exitPending)
}

func localReport(ctx context.Context, h host.Host, wait bool) (report.Report, error) {
	const interval = 100 * time.Millisecond
	for {
		// Asked first, so that a verdict reached in between is not missed.
		agent, err := h.Systemd.Activity(ctx, install.Unit)
		stalled := err == nil && !agent.Busy() && agent.State != "active"
		j, err := journal.Current(h)
		if err != nil {
			return report.Report{}, err
		}
		const unknown = "the agent has not identified this instance in this boot; see systemctl status liftoff"
		r := report.Report{Version: report.Version, Verdict: report.Pending, Cause: unknown, Summary: unknown}
		if j != nil {
			r = j.Report
		}
		if !wait || r.Adopted || r.Verdict != report.Pending || stalled {
			return r, nil
		}
		time.Sleep(interval)
	}
}
