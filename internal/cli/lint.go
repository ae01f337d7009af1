package cli

import (
	"maps"
	"os"
	"runtime/debug"
	"slices"

	"github.com/spf13/cobra"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/build"
	"github.com/liftoff/liftoff/internal/author/lint"
	"github.com/liftoff/liftoff/internal/author/lint/render"
	"github.com/liftoff/liftoff/internal/author/nodeconfig"
	"github.com/liftoff/liftoff/internal/base/printable"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/assets"
)

type lintFlags struct {
	format  string
	strict  bool
	options build.Options
	objects assets.Source
}

func newLintCommand() *cobra.Command {
	flags := lintFlags{options: build.Options{MayDefer: true}}
	cmd := &cobra.Command{
		Use:   "lint PATH...",
		Short: "Check user data, wherever it lives, for what will go wrong at boot",
		Long: `Check each file by itself. A spec is checked as build would check it, with its refs
left unfilled. A CloudFormation template has each user data checked, and its signals
matched with what waits for them. User data is also found in the output of
terraform show -json, a Karpenter EC2NodeClass and an eksctl config. Anything else is
checked as the user data that it is, so what build would repair is an error here.
- is standard input.

Of a folder, each file that holds user data is checked, unless .gitignore excludes it.
Of the CDK's cdk.out, each template is.

Exits 1 if there is an error, or with --strict a warning.`,
		Example: `  liftoff lint .
  liftoff lint web.yaml install.sh stack.yaml cdk.out
  terraform show -json tfplan | liftoff lint -
  aws ec2 describe-instance-attribute --instance-id i-0123456789abcdef0 --attribute userData | liftoff lint -
  liftoff lint --target eks-managed --custom-image node.mime
  liftoff lint --format sarif . > liftoff.sarif`,
		Args: cobra.MinimumNArgs(1),
		RunE: action(flags.run),
	}
	f := cmd.Flags()
	f.StringVar(&flags.format, "format", "text", "output `FORMAT`: text, json or sarif")
	f.BoolVar(&flags.strict, "strict", false, "fail on warnings too")
	f.StringSliceVar(&flags.options.Allow, "allow", nil, "accept the findings of a `RULE` (repeatable)")
	f.BoolVar(&flags.options.Standalone, "standalone", false, "check for an image without cloud-init, where the agent runs the parts")
	baseDirFlag(cmd, &flags.options.BaseDir)
	launchFlags(cmd, &flags.options)
	assetsDirFlag(cmd, &flags.objects)
	return cmd
}

func (f *lintFlags) run(cmd *cobra.Command, args []string) error {
	if !slices.Contains([]string{"text", "json", "sarif"}, f.format) {
		return usageErrorf("--format must be text, json or sarif, not %q", f.format)
	}
	if f.options.CustomImage && f.options.Target != nodeconfig.Managed {
		return usageErrorf("--custom-image needs --target %s", nodeconfig.Managed)
	}
	// Syntax trees are short-lived, and the default spends a third of the time on collecting them.
	defer debug.SetGCPercent(debug.SetGCPercent(300))
	var results []linted
	for _, name := range args {
		if info, err := os.Stat(name); name != "-" && err == nil && info.IsDir() {
			found, checked := f.lintFolder(name)
			if results = append(results, found...); f.format == "text" && checked > 0 {
				cmd.PrintErrf("%s: checked %s\n", printable.Line(name), wording.Count(checked, "file"))
			}
			continue
		}
		file, problems := prepareInput(readBuildInput(cmd.InOrStdin(), name))
		results = append(results, f.lintFile(lintInput{File: file}, problems))
	}
	findings, files, subjects := gather(results)

	var err error
	switch f.format {
	case "json":
		err = printJSON(cmd.OutOrStdout(), struct {
			Findings diag.Findings `json:"findings"`
		}{findings})
	case "sarif":
		err = printJSON(cmd.OutOrStdout(), render.SARIF(findings, subjects))
	default:
		if printFindingsAbout(cmd.OutOrStdout(), findings, files, subjects); len(findings) > 0 {
			cmd.PrintErrln(render.Summary(findings))
		}
	}
	warned := slices.ContainsFunc(findings, func(f diag.Finding) bool { return f.Severity == diag.Warning })
	if err == nil && (findings.HasErrors() || f.strict && warned) {
		return exitWith(exitFailed)
	}
	return err
}

// gather puts the results in one list. Two specs that share a part give its findings once.
func gather(results []linted) (findings diag.Findings, files []build.File, subjects lint.Subjects) {
	findings, subjects = diag.Findings{}, lint.Subjects{}
	seen := map[diag.Finding]bool{}
	for _, result := range results {
		for _, finding := range result.findings {
			if !seen[finding] {
				seen[finding], findings = true, append(findings, finding)
			}
		}
		if len(result.findings) > 0 {
			files = append(files, result.file)
		}
		maps.Copy(subjects, result.subjects)
	}
	return lint.Sort(findings), files, subjects
}
