package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
	"github.com/liftoff/liftoff/internal/base/printable"
	"github.com/liftoff/liftoff/internal/base/redact"
	"github.com/liftoff/liftoff/internal/instance/cfnlog"
	"github.com/liftoff/liftoff/internal/instance/host"
)

// metadataCommands stand in for AWS's programs of the same names. Scripts depend on
// their output and exit status, so those are AWS's and not liftoff's.
func metadataCommands() []*cobra.Command {
	return []*cobra.Command{newCFNInitCommand(), newCFNGetMetadataCommand()}
}

// metadataFlags are what cfn-init and cfn-get-metadata share.
type metadataFlags struct {
	accessFlags

	stack, resource, root string
	verbose               bool
}

// register comes after the command's own flags.
func (f *metadataFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVarP(&f.stack, "stack", "s", "", "the stack's `NAME` or ARN")
	flags.StringVarP(&f.resource, "resource", "r", "", "the logical `ID` of the resource that has the metadata")
	f.accessFlags.register(flags, "u")
	flags.BoolVarP(&f.verbose, "verbose", "v", false, "write more to "+cfnlog.Init)

	// A unique prefix stands for each of AWS's flags. --root is not one, so --ro stays --role.
	names := []string{"help"}
	flags.VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	rootFlag(cmd, &f.root, "take `DIR` for / in paths and logs (a trial, not a sandbox: commands still run)")
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, given string) pflag.NormalizedName {
		if matches := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !strings.HasPrefix(name, given) }); len(matches) == 1 {
			given = matches[0]
		}
		return pflag.NormalizedName(given)
	})
	cmd.SetFlagErrorFunc(helperUsageError)
}

func helperUsageError(cmd *cobra.Command, err error) error {
	cmd.PrintErrf("Usage: %s\n\n%s: error: %s\n", cmd.Use, cmd.Name(), printable.Line(redact.URLs(err.Error())))
	return exitWith(exitUsage)
}

// helperLogs are the machine and the two logs that both programs write.
type helperLogs struct {
	host       host.Host
	main, wire *cfnlog.Log
}

func (f *metadataFlags) openLogs() (helperLogs, error) {
	h, err := host.At(f.root)
	if err != nil {
		return helperLogs{}, err
	}
	logs := helperLogs{h, cfnlog.Open(h.Path(cfnlog.Init), 0o644, cfnlog.Level(f.verbose)), cfnlog.Open(h.Path(cfnlog.Wire), 0o644, awsapi.LevelTrace)}
	logs.main.Hide(f.secretKey)
	return logs, nil
}

func (l helperLogs) close() {
	l.main.Close()
	l.wire.Close()
}

// fail tells the log and the caller why the program exits 1.
func (l helperLogs) fail(cmd *cobra.Command, err error) error {
	message := "Error: " + err.Error()
	if refusal, ok := errors.AsType[*awsapi.APIError](err); ok && refusal.Code != "" {
		message = refusal.Error()
	}
	l.main.Error(message)
	cmd.PrintErrln(printable.Text(redact.URLs(message)))
	return exitWith(exitFailed)
}

// fetch returns the resource's metadata as JSON text.
func (f *metadataFlags) fetch(ctx context.Context, logs helperLogs) ([]byte, error) {
	if f.stack == "" || f.resource == "" {
		return nil, errors.New("you must specify both a stack name and a logical resource id, with --stack and --resource")
	}
	proxy, err := f.proxy()
	if err != nil {
		return nil, err
	}
	keys, err := f.credentials(logs.wire.Logger)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, longestStackWait)
	defer cancel()
	logs.main.Debug(fmt.Sprintf("Describing resource %s in stack %s", f.resource, f.stack))
	resource, err := awsapi.New(awsapi.Config{
		Region:      f.region,
		Endpoint:    f.url,
		Credentials: keys,
		HTTPClient:  &http.Client{Transport: awsapi.Transport{Proxy: proxy, Patience: awsapi.HelperPatience}},
		Logger:      logs.wire.Logger,
	}).DescribeStackResource(ctx, f.stack, f.resource)
	if err != nil {
		return nil, err
	}
	if text := strings.TrimSpace(resource.Metadata); text == "" || text == "{}" {
		return nil, fmt.Errorf("%s does not specify any metadata", f.resource)
	}
	return []byte(resource.Metadata), nil
}
