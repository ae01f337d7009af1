// Package check tests, once, whether a unit, a URL or a port is healthy. Each
// error says what was seen instead.
package check

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"path"
	"slices"
	"time"

	"github.com/liftoff/liftoff/internal/instance/host"
)

const (
	// A crashing service is "active" between its crashes, so it must stay up: a
	// little at first, and for longer once it has been restarted.
	settleTime     = 3 * time.Second
	resettleTime   = 15 * time.Second
	attemptTimeout = 5 * time.Second
)

// UnitName adds .service where systemctl would.
func UnitName(name string) string {
	kinds := []string{".service", ".socket", ".target", ".mount", ".automount", ".swap", ".timer", ".path", ".device", ".slice", ".scope"}
	if slices.Contains(kinds, path.Ext(name)) {
		return name
	}
	return name + ".service"
}

// Unit holds for a unit that is active and has stayed so, or for a oneshot
// service that has succeeded.
func Unit(ctx context.Context, systemd host.Systemd, name string) error {
	name = UnitName(name)
	health, err := systemd.Health(ctx, name)
	restarts, settle := "", settleTime
	if health.Restarts > 0 {
		restarts, settle = fmt.Sprintf(", and has been restarted %d times", health.Restarts), resettleTime
	}
	switch {
	case err != nil:
		return err
	case health.Completed:
		return nil
	case !health.Exists && health.State != "active":
		return errors.New("there is no such unit")
	case health.State != "active":
		return fmt.Errorf("it is %s (%s)%s", health.State, health.SubState, restarts)
	case health.SubState == "running" && path.Ext(name) == ".service" && health.ActiveFor < settle:
		return fmt.Errorf("it has not yet stayed up for %s%s", settle, restarts)
	}
	return nil
}

// HTTP holds for a status from 200 to 399. It follows no redirect, which could
// lead to a load balancer that is waiting for this very instance.
func HTTP(ctx context.Context, transport http.RoundTripper, address string) error {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return errors.New("the URL is not valid")
	}
	if name := request.URL.Hostname(); name == "localhost" || net.ParseIP(name).IsLoopback() {
		// No certificate names the loopback address, and nobody can stand in its way.
		transport = &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
	}
	client := http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if quoting, ok := errors.AsType[*url.Error](err); ok {
		return quoting.Err
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusBadRequest {
		return fmt.Errorf("it answers %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return nil
}

// TCP holds if the address accepts a connection.
func TCP(ctx context.Context, address string) error {
	conn, err := (&net.Dialer{Timeout: attemptTimeout}).DialContext(ctx, "tcp", address)
	if err != nil {
		return err
	}
	return conn.Close()
}
