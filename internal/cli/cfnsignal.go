package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"time"

	"github.com/spf13/pflag"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
	"github.com/liftoff/liftoff/internal/base/printable"
	"github.com/liftoff/liftoff/internal/instance/journal"
	"github.com/liftoff/liftoff/signal"
)

const (
	cfnSignalUsage = "Usage: cfn-signal [options] [WaitConditionHandle URL]\n"

	// cfn-signal's own limits: on one attempt, and on its wait for IMDS.
	cfnSignalPatience     = time.Minute
	cfnSignalMetadataWait = 126 * time.Second
	// longestStackWait ends the retries to which cfn-signal sets no limit.
	longestStackWait = 12 * time.Hour
)

// cfnSignal is the program under the name cfn-signal. Scripts depend on its output
// and exit status, so they are AWS's and not liftoff's.
func cfnSignal(args []string, stdout, stderr io.Writer) int {
	var f signalFlags
	var outcome outcomeFlags
	flags := pflag.NewFlagSet("cfn-signal", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	outcome.register(flags)
	f.register(flags)
	help := flags.BoolP("help", "h", false, "show this help")
	allowPrefixes(flags)

	if err := flags.Parse(args); *help {
		fmt.Fprintf(stdout, "%s\nThis cfn-signal is liftoff. For example:\n  cfn-signal -e $? --stack web --resource WebGroup\n\nOptions:\n%s", cfnSignalUsage, flags.FlagUsages())
		return 0
	} else if err != nil {
		fmt.Fprintf(stderr, "%s\ncfn-signal: error: %s\n", cfnSignalUsage, printable.Line(maskHandles(err.Error())))
		tellAgentUnsent("cfn-signal", err)
		return exitUsage
	}
	f.message.Status = outcome.status()
	tellAgent(f.message.Status)
	if problem := sendAsCFNSignal(&f, flags.Arg(0), stdout, stderr); problem != "" {
		fmt.Fprintln(stderr, printable.Text(problem))
		return exitFailed
	}
	return 0
}

// sendAsCFNSignal returns what to print if the signal was not delivered.
func sendAsCFNSignal(f *signalFlags, handleURL string, stdout, stderr io.Writer) string {
	target, err := cfnSignalTarget(f.stack, handleURL)
	if err != nil {
		tellAgentUnsent("cfn-signal", err)
		return "Error: " + err.Error() + "\n" + cfnSignalUsage
	}
	options, err := f.options(newLogger(stderr, slog.LevelError), cfnSignalPatience)
	if err == nil && handleURL == "" {
		err = resolveInstance(&options)
	}
	if err != nil {
		tellAgentUnsent("cfn-signal", err)
		return "Error: " + err.Error()
	}
	options.LikeCFNSignal = true

	ctx, cancel := context.WithTimeout(context.Background(), longestStackWait)
	defer cancel()
	err = signal.New(options).Send(ctx, f.message, target)
	tellAgentIfHeard(err)
	if errors.Is(err, signal.ErrNotWaiting) && f.message.Status == signal.Success {
		leaveForAgent(journal.RefusedSuccess, "")
	}
	switch failure, _ := errors.AsType[*signal.Error](err); {
	case err == nil && handleURL != "":
		fmt.Fprintf(stdout, "CloudFormation signaled successfully with %s.\n", f.message.Status)
	case err == nil:
	case handleURL != "":
		return "Error signaling CloudFormation: " + failure.Err.Error()
	case failure.Code != "":
		return failure.Code + ": " + failure.Message
	default:
		return "Error: cannot signal " + err.Error()
	}
	return ""
}

func cfnSignalTarget(stack signal.Stack, handleURL string) (signal.Target, error) {
	switch {
	case handleURL != "" && stack.Resource != "":
		return nil, errors.New("cannot specify both a WaitConditionHandle URL and a logical resource id")
	case handleURL != "":
		return signal.ParseHandle(handleURL)
	case stack.Resource == "":
		return nil, errors.New("no WaitConditionHandle URL or logical resource id specified")
	case stack.Name == "":
		return nil, errors.New("you must specify a stack name or ARN when signaling a resource")
	}
	return stack, nil
}

// resolveInstance reads the identity ahead of the signal where that cannot do
// without it, because the wait for IMDS has a limit and the retries have none.
func resolveInstance(options *signal.Options) error {
	if options.Credentials != nil && options.Region != "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), cfnSignalMetadataWait)
	defer cancel()
	identity, err := awsapi.New(awsapi.Config{Logger: options.Logger}).Identity(ctx)
	if err != nil {
		return fmt.Errorf("%w; off an instance, give credentials and --region", err)
	}
	options.IdentityDocument, options.IdentitySignature = identity.Document, identity.Signature
	return nil
}
