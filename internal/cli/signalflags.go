package cli

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/spf13/pflag"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/format/selfsignal"
	"github.com/liftoff/liftoff/signal"
)

// signalFlags are cfn-signal's, which liftoff signal and liftoff exec share.
type signalFlags struct {
	accessFlags

	stack   signal.Stack
	message signal.Signal
}

// accessFlags say how any of AWS's helpers reaches CloudFormation.
type accessFlags struct {
	region, url                                string
	credentialFile, role, accessKey, secretKey string
	httpProxy, httpsProxy                      string
}

func (f *signalFlags) register(flags *pflag.FlagSet) {
	flags.SortFlags = false
	flags.StringVar(&f.stack.Name, "stack", "", "the stack's `NAME` or ARN")
	flags.StringVar(&f.stack.Resource, "resource", "", "the logical `ID` of the resource that waits")
	flags.StringVarP(&f.message.ID, "id", "i", "", "the signal's unique `ID` (default: the instance id); only a wait condition counts any other")
	flags.StringVarP(&f.message.Reason, "reason", "r", "", "the `TEXT` of the stack event; only a handle shows it")
	flags.StringVarP(&f.message.Data, "data", "d", "", "`TEXT` for the wait condition's Data attribute")
	f.accessFlags.register(flags, "")
}

func (f *accessFlags) register(flags *pflag.FlagSet, urlShorthand string) {
	flags.StringVar(&f.region, "region", "", "the stack's `REGION` (default: the instance's)")
	flags.StringVarP(&f.url, "url", urlShorthand, "", "the API's endpoint `URL`")
	flags.StringVarP(&f.credentialFile, "credential-file", "f", "", "sign with the keys in `FILE`")
	flags.StringVar(&f.role, "role", "", "sign with the instance role called `NAME`")
	flags.StringVar(&f.accessKey, "access-key", "", "sign with this access key `ID`")
	flags.StringVar(&f.secretKey, "secret-key", "", "and this secret `KEY`")
	flags.StringVar(&f.httpProxy, "http-proxy", "", "the `PROXY` for http, as [scheme://][user:password@]host:port")
	flags.StringVar(&f.httpsProxy, "https-proxy", "", "the `PROXY` for https")
}

// options takes the limit on a single attempt, or zero for the default.
func (f *signalFlags) options(logger *slog.Logger, patience time.Duration) (signal.Options, error) {
	proxy, err := f.proxy()
	if err != nil {
		return signal.Options{}, err
	}
	keys, err := f.credentials(logger)
	return signal.Options{
		Region:      f.region,
		Endpoint:    f.url,
		Credentials: keys,
		HTTPClient:  &http.Client{Transport: awsapi.Transport{Proxy: proxy, Patience: patience}},
		Logger:      logger,
	}, err
}

// credentials are nil unless a flag asks for some. AWS_* variables never count.
func (f *accessFlags) credentials(logger *slog.Logger) (aws.CredentialsProvider, error) {
	switch {
	case f.credentialFile != "":
		return readCredentialFile(f.credentialFile)
	case f.role != "":
		return awsapi.New(awsapi.Config{Logger: logger}).RoleCredentials(f.role), nil
	case f.accessKey != "" && f.secretKey != "":
		return credentials.NewStaticCredentialsProvider(f.accessKey, f.secretKey, ""), nil
	case f.accessKey != "" || f.secretKey != "":
		return nil, errors.New("--access-key and --secret-key go together")
	}
	return nil, nil
}

func readCredentialFile(name string) (aws.CredentialsProvider, error) {
	const groupAndOthers = 0o077
	if info, err := os.Stat(name); err != nil {
		return nil, err
	} else if info.Mode().Perm()&groupAndOthers != 0 && runtime.GOOS != "windows" {
		return nil, fmt.Errorf("the credential file %s can be accessed by group or others: chmod 600 it", name)
	} else if info.Size() > maxCredentialFile {
		return nil, fmt.Errorf("%s is too large to be a credential file", name)
	}
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	accessKey, secretKey := parseCredentials(data)
	if accessKey == "" || secretKey == "" {
		return nil, fmt.Errorf("the credential file %s needs an AWSAccessKeyId= line and an AWSSecretKey= line", name)
	}
	return credentials.NewStaticCredentialsProvider(accessKey, secretKey, ""), nil
}

const maxCredentialFile = 64 << 10

func parseCredentials(data []byte) (accessKey, secretKey string) {
	for line := range strings.Lines(string(textfile.Clean(data))) {
		switch key, value, _ := strings.Cut(line, "="); strings.ToLower(strings.TrimSpace(key)) {
		case "awsaccesskeyid":
			accessKey = strings.TrimSpace(value)
		case "awssecretkey":
			secretKey = strings.TrimSpace(value)
		}
	}
	return accessKey, secretKey
}

// proxy prefers a flag to the environment, scheme by scheme.
func (f *accessFlags) proxy() (func(*http.Request) (*url.URL, error), error) {
	proxies := map[string]*url.URL{}
	for scheme, text := range map[string]string{"http": f.httpProxy, "https": f.httpsProxy} {
		if text == "" {
			continue
		}
		if !strings.Contains(text, "://") {
			text = "http://" + text
		}
		proxy, err := url.Parse(text)
		if err != nil || proxy.Host == "" {
			// The text may hold a password.
			return nil, fmt.Errorf("--%s-proxy takes [scheme://][user:password@]host:port", scheme)
		}
		proxies[scheme] = proxy
	}
	return func(request *http.Request) (*url.URL, error) {
		if proxy := proxies[request.URL.Scheme]; proxy != nil {
			return proxy, nil
		}
		return http.ProxyFromEnvironment(request)
	}, nil
}

// outcomeFlags say how a script ended. Either one alone can make it a FAILURE.
type outcomeFlags struct{ exit, success selfsignal.Outcome }

func (f *outcomeFlags) register(flags *pflag.FlagSet) {
	flags.FuncP("exit-code", "e", "send FAILURE unless `CODE` is 0", func(text string) error {
		if f.exit = selfsignal.OfExitCode(text); f.exit == selfsignal.Doubtful {
			return errors.New("not an integer")
		}
		return nil
	})
	flags.FuncP("success", "s", "send FAILURE if `BOOL` is false (default true)", func(text string) error {
		if f.success = selfsignal.OfSuccess(text); f.success == selfsignal.Doubtful {
			return errors.New("neither true nor false")
		}
		return nil
	})
}

func (f *outcomeFlags) status() signal.Status {
	if max(f.exit, f.success) == selfsignal.Failure {
		return signal.Failure
	}
	return signal.Success
}

// allowPrefixes lets a unique prefix stand for each of cfn-signal's flags.
func allowPrefixes(flags *pflag.FlagSet) {
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, given string) pflag.NormalizedName {
		return pflag.NormalizedName(selfsignal.FlagName(given))
	})
}
