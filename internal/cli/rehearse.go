package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/rehearse"
	"github.com/liftoff/liftoff/internal/rehearse/container"
)

const exitInterrupted = 130

type rehearseFlags struct {
	image, resource, keep string
	update                string
	json, shell           bool
	set                   valueFlags
	secrets               assignments
	baseDir               string
	withoutAgent          bool
	objects               []string
	config                rehearse.Config

	// findings are those of the input, and printed is whether --json has had its object.
	findings diag.Findings
	printed  bool
}

func newRehearseCommand() *cobra.Command {
	var flags rehearseFlags
	cmd := &cobra.Command{
		Use:   "rehearse SPEC | TEMPLATE | cdk.out | FILE...",
		Short: "Boot user data on this machine, and show what CloudFormation would see",
		Long: `Boots the user data on real systemd and cloud-init, in a container whose AWS is a
stand-in. It needs root on Linux. A container is no sandbox for hostile code.

The images al2023-like and eks-like are not Amazon Linux. They are Debian 12 with
cloud-init set up as it is there, and have no dnf, SELinux or real nodeadm.

A spec is built, and so are several files. One file boots just as it is. A CDK
app boots from the folder that cdk synth wrote, with the assets that are in it.
Exits 0 for SUCCESS, and 1 for FAILURE or a hook that fails under --update.`,
		Example: `  sudo liftoff rehearse web.yaml --online
  sudo liftoff rehearse stack.yaml --resource WebGroup --set Port=8080
  sudo liftoff rehearse cdk.out --resource Web/Fleet
  sudo liftoff rehearse stack.yaml --stub yum --stub httpd.service --update new.yaml
  sudo liftoff rehearse web.yaml --cut-power-during migrate --shell`,
		Args: func(cmd *cobra.Command, args []string) error {
			return flags.explain(cmd, cobra.MinimumNArgs(1)(cmd, args))
		},
		RunE: action(func(cmd *cobra.Command, args []string) error { return flags.explain(cmd, flags.run(cmd, args)) }),
	}
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		// Parsing stops at the bad flag, which may come first.
		flags.json = flags.json || slices.Contains(os.Args, "--json")
		return flags.explain(cmd, err)
	})
	f, config := cmd.Flags(), &flags.config
	f.StringVar(&flags.image, "image", container.Debian12, "the `IMAGE`: debian:12, debian:13, al2023-like, eks-like, a root folder or a tar")
	f.BoolVar(&config.Standalone, "standalone", false, "disable cloud-init, so that the agent runs the stages")
	f.BoolVar(&config.Online, "online", false, "give the guest outbound access, through slirp4netns")
	f.StringVar(&flags.resource, "resource", "", "the logical `ID` or construct path whose user data a template boots, its address or name in a plan or manifest, or the ID that plain files are built to signal")
	flags.set.register(cmd)
	baseDirFlag(cmd, &flags.baseDir)
	f.StringArrayVar((*[]string)(&flags.secrets), "secret", nil, "put a secret in the stand-in stores, as `NAME=VALUE` (repeatable)")
	f.DurationVar(&config.Timeout, "timeout", 0, "fail after this much running `TIME` (default: the spec's, or 10m)")
	f.StringVar(&config.FailStep, "fail-step", "", "make this `STEP` fail")
	f.StringVar(&config.RebootDuring, "reboot-during", "", "reboot while this `STEP` runs")
	f.StringVar(&config.CutPowerDuring, "cut-power-during", "", "cut the power while this `STEP` runs, and start again")
	f.StringArrayVar(&config.Stubs, "stub", nil, "replace a `COMMAND` (a name, a path or NAME.service) with one that records its arguments and succeeds (repeatable)")
	f.StringArrayVar(&config.SkipSteps, "skip-step", nil, "skip this `STEP`, or this command of cfn-init's (repeatable)")
	f.StringVar(&flags.update, "update", "", "after the boot, change the template to `NEW` and show what cfn-hup does")
	f.IntVar(&config.Throttle, "throttle", 0, "have CloudFormation throttle its first `N` calls")
	f.BoolVar(&config.StackComplete, "stack-complete", false, "have the stack be complete already, as on a scale-out")
	f.BoolVar(&flags.shell, "shell", false, "open a shell in the guest after the verdict")
	f.StringVar(&flags.keep, "keep", "", "save the guest's logs and changed files in a new `DIR`")
	f.BoolVar(&flags.json, "json", false, "print the result as JSON, and the progress on standard error")
	flags.registerDownloads(cmd)
	return cmd
}

func (f *rehearseFlags) run(cmd *cobra.Command, args []string) (err error) {
	if err := f.check(cmd); err != nil {
		return err
	}
	if err := f.readInput(cmd, args); err != nil {
		return err
	}
	r, err := rehearse.New(f.config)
	if err != nil {
		return usageErrorf("%w", err)
	}
	if err = container.Available(); err == nil && f.config.Online {
		err = container.OnlineAvailable()
	}
	if err != nil {
		return err
	}

	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	defer func() {
		if untidy := r.Close(); ctx.Err() != nil && untidy == nil {
			err = exitError{exitInterrupted, errors.New("interrupted")}
		} else if untidy != nil {
			err = fmt.Errorf("removing the guest: %w", untidy)
		}
	}()
	image, err := container.OpenImage(ctx, f.image, cmd.ErrOrStderr())
	if err == nil && image.ImitatesAmazonLinux() {
		image, err = image.BootedBefore(ctx, cmd.ErrOrStderr())
	}
	if err == nil {
		err = r.Start(ctx, image)
	}
	if err != nil {
		return err
	}
	err = f.watch(ctx, cmd, r)
	if f.keep == "" {
		return err
	}
	if unkept := keepEvidence(ctx, r.Guest, f.keep); unkept != nil {
		return fmt.Errorf("--keep: %w", unkept)
	}
	cmd.PrintErrf("\nThe logs and changed files are in %s.\n", f.keep)
	return err
}

// explain gives --json its object for an error that came before any verdict.
func (f *rehearseFlags) explain(cmd *cobra.Command, err error) error {
	if err == nil || !f.json || f.printed {
		return err
	}
	reason := err.Error()
	if i := slices.IndexFunc(f.findings, func(found diag.Finding) bool { return found.Severity == diag.Error }); i >= 0 {
		reason = f.findings[i].Position.String() + ": " + f.findings[i].Message
	}
	// The error that is returned matters more than one in printing it.
	_ = printJSON(cmd.OutOrStdout(), struct {
		Verdict  *report.Verdict `json:"verdict"`
		Error    string          `json:"error"`
		Findings diag.Findings   `json:"findings,omitempty"`
	}{Error: maskHandles(reason), Findings: f.findings})
	return err
}

func (f *rehearseFlags) check(cmd *cobra.Command) (err error) {
	if f.keep != "" {
		// The folder that is found empty must be the one that is filled, as new/.. is not.
		f.keep = filepath.Clean(f.keep)
	}
	switch kept, unread := os.ReadDir(f.keep); {
	case unread != nil && !errors.Is(unread, fs.ErrNotExist):
		return usageErrorf("--keep: %s: %w", f.keep, withoutPath(unread))
	case len(kept) > 0:
		return usageErrorf("--keep: %s is not empty", f.keep)
	case f.config.RebootDuring != "" && f.config.CutPowerDuring != "":
		return usageErrorf("--reboot-during and --cut-power-during cannot go together")
	case f.config.Throttle < 0:
		return usageErrorf("--throttle takes a number of calls")
	case cmd.Flags().Changed("timeout") && f.config.Timeout <= 0:
		return usageErrorf("--timeout must be a length of time such as 2m")
	}
	if f.config.Secrets, err = f.secrets.parse(); err != nil {
		return usageErrorf("--secret takes NAME=VALUE")
	}
	return f.checkDownloads(cmd)
}

func (f *rehearseFlags) watch(ctx context.Context, cmd *cobra.Command, r *rehearse.Rehearsal) error {
	forPeople := cmd.OutOrStdout()
	if f.json {
		forPeople = cmd.ErrOrStderr()
	}
	display := &rehearse.Display{Out: forPeople, Width: terminalWidth(forPeople), Colour: wantsColour(forPeople)}
	display.Say("Booting " + f.image + r.Manner())
	result, err := r.Watch(ctx, display)
	if err != nil {
		return err
	}
	if !f.json {
		display.Conclude(result)
	}
	if f.update != "" && result.Verdict == report.Success {
		fmt.Fprintln(forPeople)
		display.Say("Updating to " + f.update)
		if result.Update, err = r.Update(ctx); err != nil {
			return fmt.Errorf("--update: %w", err)
		}
		if !f.json {
			display.ConcludeUpdate(result.Update)
		}
	}
	if f.json {
		f.printed, err = true, printJSON(cmd.OutOrStdout(), result)
	}
	if err == nil && f.shell {
		err = openShell(ctx, cmd, r.Guest, forPeople)
	}
	if err == nil && (result.Verdict != report.Success || result.Update != nil && result.Update.Failed) {
		return exitWith(exitFailed)
	}
	return err
}

// terminalWidth is 0 for anything but a terminal that can redraw.
func terminalWidth(out io.Writer) int {
	file, isFile := out.(*os.File)
	if !isFile || os.Getenv("TERM") == "dumb" {
		return 0
	}
	width, _, _ := term.GetSize(int(file.Fd()))
	return max(width, 0)
}

func openShell(ctx context.Context, cmd *cobra.Command, guest *container.Guest, out io.Writer) error {
	terminal, stdin := "", int(os.Stdin.Fd())
	if state, err := term.GetState(stdin); err == nil {
		terminal = "xterm"
		cmd.PrintErrln("\nYou are root in the guest, which is removed when you leave. Try liftoff status.")
		// A shell that is killed leaves the terminal raw.
		defer term.Restore(stdin, state) //nolint:errcheck // The terminal may be gone.
	}
	return guest.Shell(ctx, terminal, cmd.InOrStdin(), out, cmd.ErrOrStderr())
}
