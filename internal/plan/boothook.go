package plan

import (
	"cmp"
	_ "embed"
	"encoding/base64"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/liftoff/liftoff/internal/shell"
)

// boothookScript has every fragment. Its first lines say how it is assembled.
//
//go:embed boothook.sh
var boothookScript string

// Boothook is the body of the one part that carries p and starts the agent. It
// is ASCII, and must be the first boothook so that the agent sees the others.
func (p Plan) Boothook() ([]byte, error) {
	encoded, err := marshalASCII(p)
	if err != nil {
		return nil, err
	}
	return fmt.Appendf(nil, "%s%s%s\n", assemble(p.boothookFeatures(), p.boothookValues()), marker, encoded), nil
}

func (p Plan) boothookFeatures() map[string]bool {
	signal, agent := p.Signal, p.Agent
	fromS3 := slices.ContainsFunc([]Download{agent.Download, agent.AMD64, agent.ARM64}, func(d Download) bool {
		return strings.HasPrefix(d.curlURL(), s3Scheme)
	})
	return map[string]bool{
		"stack":     signal.Stack.IsSet() || signal.Discover,
		"discover":  signal.Discover,
		"handle":    signal.Handle.IsSet(),
		"hook":      signal.LifecycleHook.IsSet(),
		"unhealthy": signal.MarkUnhealthy,
		"role":      signal.Discover || signal.LifecycleHook.IsSet() || signal.MarkUnhealthy || fromS3,
		"node":      p.Node,
		"proxy":     p.Proxy.IsSet(),
		"baked":     agent == Agent{},
		"download":  agent != Agent{},
		"s3":        fromS3,
		"x86_64":    agent.AMD64.URL.IsSet(),
		"aarch64":   agent.ARM64.URL.IsSet(),
	}
}

func (p Plan) boothookValues() map[string]string {
	values := map[string]string{
		"stack":    p.Signal.Stack.Text,
		"resource": p.Signal.Resource.Text,
		"handle":   p.Signal.Handle.Text,
		"hook":     p.Signal.LifecycleHook.Text,
	}
	for suffix, download := range map[string]Download{"": p.Agent.Download, "_x86_64": p.Agent.AMD64, "_aarch64": p.Agent.ARM64} {
		values["url"+suffix], values["sum"+suffix] = download.curlURL(), download.SHA256.Text
	}
	if p.Agent != (Agent{}) {
		working := WorkingTime(cmp.Or(time.Duration(p.Signal.Timeout), DefaultTimeout))
		values["limit"] = strconv.FormatInt(int64(max(working/time.Second, 1)), 10)
	}
	if p.Proxy.IsSet() {
		values["https_proxy"], values["http_proxy"], values["no_proxy"] = p.Proxy.Settings()
	}
	return values
}

const s3Scheme = "s3://"

// curlURL escapes an S3 key as its signature needs, which curl does not do.
func (d Download) curlURL() string {
	if scheme, object, _ := strings.Cut(d.URL.Text, "://"); strings.EqualFold(scheme, "s3") {
		return s3Scheme + strings.NewReplacer("+", "%20", "%2F", "/").Replace(url.QueryEscape(object))
	}
	return d.URL.Text
}

func assemble(features map[string]bool, values map[string]string) string {
	var script strings.Builder
	var sections []bool // whether each open one is wanted
	for line := range strings.Lines(boothookScript) {
		line = strings.TrimSpace(line)
		name, isValue := strings.CutSuffix(line, "=''")
		switch {
		case strings.HasPrefix(line, "#if "):
			sections = append(sections, slices.ContainsFunc(strings.Fields(line)[1:], func(name string) bool { return features[name] }))
		case line == "#end":
			sections = sections[:len(sections)-1]
		case line == "" || line == "#" || strings.HasPrefix(line, "# ") || slices.Contains(sections, false):
		case !isValue:
			script.WriteString(line + "\n")
		case values[name] != "":
			script.WriteString(name + "=" + shellValue(values[name]) + "\n")
		}
	}
	return script.String()
}

// shellValue stays ASCII and on one line. Its base64 form is also the one in which
// CloudFormation can substitute any value.
func shellValue(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return "$(echo " + base64.StdEncoding.EncodeToString([]byte(text)) + " | base64 -d)"
	}
	return shell.Quote(text)
}
