package awsapi

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"time"

	"github.com/aws/smithy-go/middleware"

	"github.com/liftoff/liftoff/internal/base/redact"
)

// LevelTrace is the level at which each call is logged.
const LevelTrace = slog.LevelDebug - 4

// WithAction names the calls made under ctx in the trace.
func WithAction(ctx context.Context, action string) context.Context {
	return middleware.WithOperationName(ctx, action)
}

// tracedClient logs only what is known to be harmless: no header's value and
// no query, since either may be a credential.
type tracedClient struct {
	http   *http.Client
	logger *slog.Logger
}

func (c tracedClient) Do(request *http.Request) (*http.Response, error) {
	started := time.Now()
	response, err := c.http.Do(request)
	if quoting, ok := errors.AsType[*url.Error](err); ok {
		err = &NetworkError{Host: request.URL.Host, cause: quoting.Err}
	}

	ctx := request.Context()
	if !c.logger.Enabled(ctx, LevelTrace) {
		return response, err
	}
	attrs := []slog.Attr{
		slog.String("action", cmp.Or(middleware.GetOperationName(ctx), request.Method)),
		slog.String("method", request.Method),
		slog.String("url", maskURL(request.URL)),
	}
	if request.Header.Get("Authorization") != "" {
		attrs = append(attrs, slog.String("authorization", redact.Mark))
	}
	if err != nil {
		attrs = append(attrs, slog.Any("error", err))
	} else {
		attrs = append(attrs, slog.Int("status", response.StatusCode))
	}
	c.logger.LogAttrs(ctx, LevelTrace, "call", append(attrs, slog.Duration("duration", time.Since(started).Round(10*time.Microsecond)))...)
	return response, err
}

// maskURL is u without its user and query, fit for a log.
func maskURL(u *url.URL) string {
	shown := url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}
	if u.RawQuery != "" {
		shown.RawQuery = redact.Mark
	}
	return shown.String()
}
