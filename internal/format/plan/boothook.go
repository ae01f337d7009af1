package plan

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/base64"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/liftoff/liftoff/internal/format/shell"
)

// boothookScript has every fragment. Its first lines say how it is assembled.
//
//go:embed boothook.sh
var boothookScript string

// Boothook is the body of the one part that carries p and starts the agent. It
// is ASCII, and must be the first boothook so that the agent sees the others.
func (p Plan) Boothook() ([]byte, error) { return p.BoothookStoring(true) }

// BoothookStoring is Boothook with or without the code that stores a report of the
// boothook's own failure. The agent reports either way.
func (p Plan) BoothookStoring(stores bool) ([]byte, error) {
	encoded, err := marshalASCII(p)
	if err != nil {
		return nil, err
	}
	if !stores {
		p.Report = Report{}
	}
	write := assemble
	if p.Assets.IsSet() {
		write = assemblePacked
	}
	return fmt.Appendf(nil, "%s%s%s\n", write(p.boothookFeatures(), p.boothookValues()), marker, encoded), nil
}

// BoothookStores reports whether a boothook has that code.
func BoothookStores(body []byte) bool {
	return bytes.Contains(body, []byte("\nreports=")) || bytes.Contains(body, []byte("\nlogs="))
}

// HasStore reports whether a report goes anywhere.
func (r Report) HasStore() bool { return r.S3.IsSet() || r.LogGroup.IsSet() }

func (a Agent) hasUnknownURL() bool {
	return slices.ContainsFunc([]Download{a.Download, a.AMD64, a.ARM64}, func(d Download) bool { return d.URL.Mark != "" })
}

func (a Agent) mayUseS3() bool {
	return a.hasUnknownURL() ||
		slices.ContainsFunc([]Download{a.Download, a.AMD64, a.ARM64}, func(d Download) bool { return strings.HasPrefix(d.curlURL(), s3Scheme) })
}

func (p Plan) boothookFeatures() map[string]bool {
	signal, agent := p.Signal, p.Agent
	fromS3 := agent.mayUseS3()
	stores := p.Report.HasStore()
	return map[string]bool{
		"stack":            signal.Stack.IsSet() || signal.Discover,
		"discover":         signal.Discover,
		"handle":           signal.Handle.IsSet(),
		"hook":             signal.LifecycleHook.IsSet(),
		"unhealthy":        signal.MarkUnhealthy,
		"role":             signal.Discover || signal.LifecycleHook.IsSet() || signal.MarkUnhealthy || fromS3 || stores,
		"store":            stores,
		"s3_without_store": fromS3 && !p.Report.S3.IsSet(),
		"store_s3":         p.Report.S3.IsSet(),
		"store_log":        p.Report.LogGroup.IsSet(),
		"node":             p.Node,
		"proxy":            p.Proxy.IsSet(),
		"baked":            agent == Agent{},
		"download":         agent != Agent{},
		"s3":               fromS3,
		"packed":           agent.hasPacked(),
		"denial":           agent.hasPacked() && fromS3,
		"escape":           agent.hasUnknownURL() || p.Report.S3.Mark != "",
		"x86_64":           agent.AMD64.URL.IsSet(),
		"aarch64":          agent.ARM64.URL.IsSet(),
	}
}

// boothookValues gives each variable as a shell word, or "" if it has no value.
func (p Plan) boothookValues() map[string]string {
	values := map[string]string{
		"stack":    shellWord(p.Signal.Stack),
		"resource": shellWord(p.Signal.Resource),
		"handle":   shellWord(p.Signal.Handle),
		"hook":     shellWord(p.Signal.LifecycleHook),
		"reports":  Download{URL: p.Report.S3}.urlWord(),
		"logs":     shellWord(p.Report.LogGroup),
	}
	for suffix, download := range map[string]Download{"": p.Agent.Download, "_x86_64": p.Agent.AMD64, "_aarch64": p.Agent.ARM64} {
		values["url"+suffix], values["sum"+suffix] = download.urlWord(), shellWord(download.SHA256)
	}
	if p.Agent != (Agent{}) {
		working := WorkingTime(cmp.Or(time.Duration(p.Signal.Timeout), DefaultTimeout))
		values["limit"] = shellValue(strconv.FormatInt(int64(max(working/time.Second, 1)), 10))
		values["pauses"] = shellValue("1 2 4 8 15")
		if p.Agent.mayUseS3() {
			// That makes the minute for which the agent, too, waits for a role.
			values["pauses"] = shellValue("1 2 4 8 15 30")
		}
	}
	if p.Proxy.IsSet() {
		direct := []Value{{Text: alwaysDirect}}
		for _, host := range p.Proxy.NoProxy {
			direct = append(direct, Value{Text: ","}, host)
		}
		values["https_proxy"], values["http_proxy"] = shellWord(cmp.Or(p.Proxy.HTTPS, p.Proxy.HTTP)), shellWord(cmp.Or(p.Proxy.HTTP, p.Proxy.HTTPS))
		values["no_proxy"] = shellWord(direct...)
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

const escapeHead, escapeTail = `$(escape "`, `")`

// urlWord leaves a URL that is not known yet for the boothook to escape.
func (d Download) urlWord() string {
	if d.URL.Mark != "" {
		return escapeHead + shellWord(d.URL) + escapeTail
	}
	return shellWord(Value{Text: d.curlURL()})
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
			script.WriteString(name + "=" + values[name] + "\n")
		}
	}
	return script.String()
}

// shellWord joins values as the right side of an assignment.
func shellWord(values ...Value) string {
	var word, text strings.Builder
	flush := func() {
		if text.Len() > 0 {
			word.WriteString(shellValue(text.String()))
			text.Reset()
		}
	}
	for _, value := range values {
		if text.WriteString(value.Text); value.Mark != "" {
			flush()
			word.WriteString(decoding(value.Mark))
		}
	}
	flush()
	return word.String()
}

// decoding is also the form in which CloudFormation can substitute any value.
func decoding(encoded string) string { return "$(echo " + encoded + " | base64 -d)" }

// shellValue stays ASCII and on one line.
func shellValue(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return decoding(base64.StdEncoding.EncodeToString([]byte(text)))
	}
	return shell.Quote(text)
}
