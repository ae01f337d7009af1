package cli

import (
	"errors"
	"io"
	"log/slog"
	"net/http"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
	"github.com/liftoff/liftoff/internal/base/printable"
	"github.com/liftoff/liftoff/internal/base/redact"
	"github.com/liftoff/liftoff/internal/format/initmeta"
	"github.com/liftoff/liftoff/internal/instance/cfninit"
	"github.com/liftoff/liftoff/internal/instance/cfnlog"
	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/instance/initrecord"
)

type cfnInitFlags struct {
	metadataFlags

	configSets string
}

func newCFNInitCommand() *cobra.Command {
	var f cfnInitFlags
	cmd := &cobra.Command{
		Use:   "cfn-init [flags] [FILE]",
		Short: "Apply a resource's AWS::CloudFormation::Init, as AWS's cfn-init does",
		Long: `This sets the instance up from the Metadata of a resource in a CloudFormation stack,
or from the same JSON in FILE, where - is standard input. It stops at the first step
that fails, and sends no signal. Commands' output goes to ` + cfnlog.Commands + `.
liftoff is this command when it is called cfn-init.`,
		Example: `  sudo liftoff cfn-init -v --stack web --resource Server --configsets install
  sudo liftoff cfn-init metadata.json`,
		RunE: action(f.run),
	}
	cmd.Flags().StringVarP(&f.configSets, "configsets", "c", initmeta.DefaultSet, "run the config sets in this comma-separated `LIST`, in order")
	f.register(cmd)
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		// Scripts try --version to see whether the program is there.
		unknown, ok := errors.AsType[*pflag.NotExistError](err)
		probed := ok && unknown.GetSpecifiedName() == "version"
		if h, badRoot := host.At(f.root); badRoot == nil && !probed {
			initrecord.Begin(h, f.call(nil)).Fail(initrecord.Failure{Reason: redact.URLs(err.Error())})
		}
		return helperUsageError(cmd, err)
	})
	return cmd
}

func (f *cfnInitFlags) call(args []string) initrecord.Call {
	call := initrecord.Call{Resource: f.resource, ConfigSets: initmeta.SplitSets(f.configSets)}
	if len(args) > 0 && f.resource == "" {
		call.File = args[0]
	}
	return call
}

func (f *cfnInitFlags) run(cmd *cobra.Command, args []string) error {
	logs, err := f.openLogs()
	if err != nil {
		return err
	}
	defer logs.close()
	call := f.call(args)
	record := initrecord.Begin(logs.host, call)
	metadata, err := f.read(cmd, args, logs)
	if err != nil {
		record.Fail(initrecord.Failure{Reason: redact.URLs(err.Error())})
		return logs.fail(cmd, err)
	}
	// Output may hold secrets that nothing marks as such, so it is for root alone.
	output := cfnlog.Open(logs.host.Path(cfnlog.Commands), 0o600, slog.LevelInfo)
	defer output.Close()
	err = cfninit.Build{
		Host: logs.host, Metadata: metadata, Call: call, Record: record,
		AWS: awsapi.New(awsapi.Config{
			HTTPClient: &http.Client{Transport: awsapi.Transport{Proxy: http.ProxyFromEnvironment, Patience: awsapi.HelperPatience}},
			Logger:     logs.wire.Logger,
		}),
		Log: logs.main, CommandLog: output, Stderr: cmd.ErrOrStderr(),
	}.Run(cmd.Context())
	if err != nil {
		cmd.PrintErrln("Error occurred during build:", printable.Text(err.Error()))
		return exitWith(exitFailed)
	}
	return nil
}

// read takes one byte more than the limit, which the parser then names.
func (f *cfnInitFlags) read(cmd *cobra.Command, args []string, logs helperLogs) ([]byte, error) {
	input := cmd.InOrStdin()
	switch {
	case len(args) == 0:
		return f.fetch(cmd.Context(), logs)
	case f.stack != "" || f.resource != "":
		return nil, errors.New("you cannot specify both a file of metadata and a stack or a resource")
	case len(args) > 1:
		return nil, errors.New("you cannot specify more than one file of metadata")
	case args[0] != "-":
		file, err := os.Open(args[0])
		if err != nil {
			return nil, err
		}
		defer file.Close()
		input = file
	}
	return io.ReadAll(io.LimitReader(input, initmeta.MaxBytes+1))
}
