package cli

import (
	"bytes"
	"slices"

	"github.com/spf13/cobra"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/build"
	"github.com/liftoff/liftoff/internal/author/filekind"
	"github.com/liftoff/liftoff/internal/author/lint"
	"github.com/liftoff/liftoff/internal/author/lint/render"
	"github.com/liftoff/liftoff/internal/author/nodeconfig"
	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/format/assets"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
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
		Use:   "lint FILE...",
		Short: "Check specs, user data or CloudFormation templates for what will go wrong at boot",
		Long: `Check each file by itself. A spec is checked as build would check it, with its refs
left unfilled. A CloudFormation template has each user data checked, and its signals
matched with what waits for them. Anything else is checked as the user data that it is,
so what build would repair is an error here. - is standard input.

Exits 1 if there is an error, or with --strict a warning.`,
		Example: `  liftoff lint web.yaml install.sh
  liftoff lint stack.yaml cdk.out/Web.template.json
  aws ec2 describe-instance-attribute --instance-id i-0123456789abcdef0 --attribute userData | liftoff lint -
  liftoff lint --target eks-managed --custom-image node.mime
  liftoff lint --format sarif web.yaml > liftoff.sarif`,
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
	var files []build.File
	findings := diag.Findings{}
	for _, name := range args {
		read, problems := readBuildInputs(cmd.InOrStdin(), []string{name})
		kind := filekind.Of(read[0].Data)
		if !problems.HasErrors() {
			problems = append(problems, f.check(read[0], kind)...)
		}
		if kind == filekind.Template {
			read[0].Data = withoutLongLines(read[0].Data)
		}
		files, findings = append(files, read...), append(findings, problems...)
	}
	findings = lint.Sort(findings)

	var err error
	switch f.format {
	case "json":
		err = printJSON(cmd.OutOrStdout(), struct {
			Findings diag.Findings `json:"findings"`
		}{findings})
	case "sarif":
		err = printJSON(cmd.OutOrStdout(), render.SARIF(findings))
	default:
		if printFindings(cmd.OutOrStdout(), findings, files); len(findings) > 0 {
			cmd.PrintErrln(render.Summary(findings))
		}
	}
	warned := slices.ContainsFunc(findings, func(f diag.Finding) bool { return f.Severity == diag.Warning })
	if err == nil && (findings.HasErrors() || f.strict && warned) {
		return exitWith(exitFailed)
	}
	return err
}

// withoutLongLines gives up the excerpts of a minified template, since each would
// mean searching all of it for secrets.
func withoutLongLines(data []byte) []byte {
	lines := bytes.Split(textfile.Decode(data), []byte("\n"))
	for i, line := range lines {
		if len(line) > mime.MaxSize {
			lines[i] = nil
		}
	}
	return bytes.Join(lines, []byte("\n"))
}

func (f *lintFlags) check(file build.File, kind filekind.Kind) (findings diag.Findings) {
	launch := f.options.Launch()
	switch kind {
	case filekind.Spec:
		return f.checkSpec(file)
	case filekind.Template:
		findings = lint.CloudFormationWith(file.Name, file.Data, f.objects, launch, f.options.Standalone)
	default:
		findings = lint.UserDataWith(file.Data, f.objects, yamlx.InFile(file.Name), launch)
		if f.options.Standalone {
			findings = append(findings, lint.Standalone(file.Data, yamlx.InFile(file.Name))...)
		}
	}
	return slices.DeleteFunc(findings, func(finding diag.Finding) bool { return slices.Contains(f.options.Allow, finding.Rule) })
}

func (f *lintFlags) checkSpec(file build.File) diag.Findings {
	var built build.Result
	s, err := loadSpec(file, f.options.BaseDir)
	if err == nil {
		built, err = buildSpec(s, f.options, build.Leave, "-")
	}
	if err != nil {
		return diag.Findings{rule.UnreadableFile.At(diag.Position{File: file.Name}, "", "%v", err)}
	}
	return built.Findings
}
