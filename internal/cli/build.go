package cli

import (
	"encoding/base64"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/liftoff/liftoff/internal/author/build"
	"github.com/liftoff/liftoff/internal/author/cfnvalue"
	"github.com/liftoff/liftoff/internal/author/embedded/readers"
	"github.com/liftoff/liftoff/internal/author/filekind"
)

const formatCloudFormation = "cloudformation"

type buildFlags struct {
	output   string
	format   string
	json     bool
	set      valueFlags
	options  build.Options
	template templateFlags
	result   resultFlags

	assetsDir string
}

func newBuildCommand() *cobra.Command {
	var flags buildFlags
	cmd := &cobra.Command{
		Use:   "build SPEC | FILE...",
		Short: "Compose user data from a spec or from plain files",
		Long: `Compose user data from a spec or from plain files.

Each file is typed by its first line (#!, #cloud-config, #cloud-boothook, ...).
Existing user data is taken apart and merged in. - is standard input.
Scripts run in the order given, and the merged runcmd runs after them.`,
		Example: `  liftoff build base.yaml install.sh -o user-data
  liftoff build install.sh --stack web --resource WebGroup --format base64
  liftoff build web.yaml --set AWS::StackId=web -o user-data
  liftoff build install.sh --resource WebGroup --format cloudformation
  liftoff build web.yaml --template stack.yaml -o wired.yaml
  liftoff build web.yaml worker.yaml --template tiers.yaml --iam -o wired.yaml
  liftoff build node.yaml --template ec2nodeclass.yaml -o ec2nodeclass.yaml`,
		RunE: action(flags.run),
	}
	f := cmd.Flags()
	f.StringVarP(&flags.output, "output", "o", "-", "write to `FILE`, and only if the build succeeds")
	f.StringVar(&flags.format, "format", "raw", "output `FORMAT`: raw, base64, cloudformation for a template's UserData, or result for a tool")
	f.BoolVar(&flags.json, "json", false, "write the cloudformation format as JSON, as -o NAME.json does too")
	flags.set.register(cmd)
	baseDirFlag(cmd, &flags.options.BaseDir)
	flags.template.register(cmd)
	flags.registerAssets(cmd)
	flags.result.register(cmd)
	launchFlags(cmd, &flags.options)
	f.StringVar(&flags.options.Stack, "stack", "", "the `STACK` to signal, by name or id")
	f.StringVar(&flags.options.Resource, "resource", "", "the logical `ID` of the resource that waits for the signal")
	f.DurationVar(&flags.options.Timeout, "timeout", 0, "signal FAILURE after this much running `TIME` (default 30m)")
	f.StringVar(&flags.options.AgentURL, "agent-url", "", "the https or s3 `URL` from which an image without the agent gets it")
	lockedAgentFlags(cmd, &flags.options)
	f.StringVar(&flags.options.AgentSHA256, "agent-sha256", "", "the `DIGEST` of that file, as sha256sum prints it")
	f.StringSliceVar(&flags.options.Allow, "allow", nil, "accept the findings of a `RULE`, here and on the instance (repeatable)")
	return cmd
}

func (f *buildFlags) run(cmd *cobra.Command, args []string) error {
	if err := f.check(cmd, args); err != nil {
		return err
	}
	if cmd.Flags().Changed("template") || cmd.Flags().Changed("launcher") || f.template.iam {
		return f.wireTemplate(cmd, args)
	}
	if f.format == formatResult {
		return f.printResult(cmd, args)
	}
	files, findings := readBuildInputs(cmd.InOrStdin(), args)
	var output []byte
	var built build.Result
	if !findings.HasErrors() {
		var err error
		if output, built, err = f.build(files); err != nil {
			return err
		}
		findings = built.Findings
	}
	printFindings(cmd.ErrOrStderr(), findings, files)
	if findings.HasErrors() {
		return exitWith(exitFailed)
	}
	if err := f.storeAssets(cmd, built); err != nil {
		return err
	}
	return writeBuildOutput(cmd.OutOrStdout(), f.output, output)
}

// build gives the user data in the chosen format.
func (f *buildFlags) build(files []build.File) ([]byte, build.Result, error) {
	if f.format != formatCloudFormation {
		built, err := buildInputs(files, f.options, build.Refuse, f.output)
		if f.format == "base64" {
			built.UserData = append(base64.StdEncoding.AppendEncode(nil, built.UserData), '\n')
		}
		return built.UserData, built, err
	}
	built, err := buildInputs(files, f.options, build.Defer, f.output)
	if err != nil || built.Findings.HasErrors() {
		return nil, built, err
	}
	write := cfnvalue.YAML
	if f.json || strings.EqualFold(filepath.Ext(f.output), ".json") {
		write = cfnvalue.JSON
	}
	value, err := write(built.Pieces)
	return value, built, err
}

// check finds the usage errors, and parses --set into the options.
func (f *buildFlags) check(cmd *cobra.Command, args []string) error {
	stdin := slices.Index(args, "-")
	switch {
	case len(args) == 0:
		return usageErrorf("name a spec, or the files to build from")
	case stdin >= 0 && slices.Contains(args[stdin+1:], "-"):
		return usageErrorf("standard input can be read only once")
	case !slices.Contains([]string{"raw", "base64", formatCloudFormation, formatResult}, f.format):
		return usageErrorf("--format must be raw, base64, cloudformation or result, not %q", f.format)
	case f.format != formatResult && f.result != resultFlags{}:
		return usageErrorf("--request and --agents go with --format result")
	case f.json && f.format != formatCloudFormation:
		return usageErrorf("--json goes with --format cloudformation")
	case cmd.Flags().Changed("timeout") && f.options.Timeout <= 0:
		return usageErrorf("--timeout must be a length of time such as 15m")
	case f.options.AgentURL != "" && f.options.AgentSHA256 == "":
		return usageErrorf("--agent-url needs --agent-sha256: the download runs as root")
	case slices.ContainsFunc(args, func(arg string) bool { return isSameRegularFile(arg, f.output) }):
		return usageErrorf("-o %s would overwrite an input", f.output)
	}
	// An unset shell variable must not quietly turn the signal off.
	for _, name := range []string{"stack", "resource", "output", "agent-url", "agent-sha256", "assets", "assets-dir", "request"} {
		if flag := cmd.Flag(name); flag.Changed && flag.Value.String() == "" {
			return usageErrorf("--%s is empty", name)
		}
	}
	return f.set.into(cmd, &f.options)
}

// buildInputs builds one spec, or any number of plain files, for writing to output.
func buildInputs(files []build.File, options build.Options, unfilled build.Unfilled, output string) (build.Result, error) {
	i := slices.IndexFunc(files, func(file build.File) bool { return filekind.Of(file.Data) == filekind.Spec })
	for _, file := range files {
		if kind := filekind.Of(file.Data); readers.For(kind) != nil {
			return build.Result{}, usageErrorf("%s is %s, which lint, inspect, diff and rehearse take by itself: build from a spec or from scripts", file.Name, kind)
		}
	}
	if i < 0 {
		return build.Files(files, options, unfilled), nil
	}
	if len(files) > 1 && areAllSpecs(files) {
		return build.Result{}, usageErrorf("%s and %s are both specs, and each makes user data of its own: build them one at a time, or wire them all into one template with --template", files[0].Name, files[1].Name)
	} else if len(files) > 1 {
		return build.Result{}, usageErrorf("%s is a spec, which is built alone: list the other files under its parts", files[i].Name)
	}
	s, err := loadSpec(files[0], options.BaseDir)
	if err != nil {
		return build.Result{}, err
	}
	return buildSpec(s, options, unfilled, output)
}
