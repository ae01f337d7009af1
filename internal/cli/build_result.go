package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/spf13/cobra"

	"github.com/liftoff/liftoff/internal/author/agentfile"
	"github.com/liftoff/liftoff/internal/author/build"
	"github.com/liftoff/liftoff/internal/author/buildresult"
	"github.com/liftoff/liftoff/internal/base/printable"
)

const formatResult = "result"

type resultFlags struct{ request, agents string }

func (r *resultFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&r.request, "request", "", "with --format result, read refs, secrets, further parts and the launcher from the JSON in `FILE`")
	agentsFlag(cmd, &r.agents)
}

// printResult is the build command with --format result.
func (f *buildFlags) printResult(cmd *cobra.Command, args []string) error {
	request, err := f.readRequest(cmd, args)
	if err != nil {
		return err
	}
	files, findings := readBuildInputs(cmd.InOrStdin(), args)
	result, built := buildresult.Refused(findings), build.Result{}
	if !findings.HasErrors() {
		result, built, err = buildresult.Make(buildresult.Job{
			Request: request, Options: f.options, Home: files[0].Name,
			Build: func(options build.Options) (build.Result, error) {
				return buildInputs(files, options, build.Defer, f.output)
			},
			Agent: func(arch string) ([]byte, error) { return f.result.packAgent(cmd, arch) },
		})
		if err != nil {
			return err
		}
	}
	if len(built.Objects) > 0 {
		if f.assetsDir == "" {
			return usageErrorf("this build has assets, and --format result uploads nothing: pass --assets-dir DIR")
		}
		if err := writeAssets(cmd, f.assetsDir, built); err != nil {
			return err
		}
	}
	result.Liftoff = version()
	var text bytes.Buffer
	if err := printJSON(&text, result); err != nil {
		return err
	}
	if err := writeBuildOutput(cmd.OutOrStdout(), f.output, text.Bytes()); err != nil || !result.Findings.HasErrors() {
		return err
	}
	return exitWith(exitFailed)
}

func (f *buildFlags) readRequest(cmd *cobra.Command, args []string) (request buildresult.Request, err error) {
	name := f.result.request
	switch {
	case name == "":
		return request, nil
	case name == "-" && (slices.Contains(args, "-") || slices.Contains(f.set.files, "-")):
		return request, usageErrorf("standard input can be read only once")
	case isSameRegularFile(name, f.output):
		return request, usageErrorf("-o %s would overwrite an input", f.output)
	}
	file, err := readBuildInput(cmd.InOrStdin(), name)
	if err == nil {
		request, err = buildresult.ReadRequest(file.Data)
	}
	if err != nil {
		return request, usageErrorf("cannot use the request in %s: %w", file.Name, withoutPath(err))
	}
	return request, nil
}

func (r *resultFlags) packAgent(cmd *cobra.Command, arch string) ([]byte, error) {
	program, err := agentfile.Find(r.agents, arch)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the agent for %s is asked for, and there is no %s in %s: make dist builds it if linux/%s is among its PLATFORMS",
			arch, agentfile.Name(arch), cmp.Or(r.agents, "this program's folder"), arch)
	} else if err != nil {
		return nil, err
	}
	return program.Pack(func() { cmd.PrintErrln("packing", printable.Line(program.Path)) }), nil
}
