package kube

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/liftoff/liftoff/internal/base/printable"
	"github.com/liftoff/liftoff/internal/base/redact"
	"github.com/liftoff/liftoff/internal/instance/host"
)

const (
	pluginTimeout   = 30 * time.Second
	maxPluginOutput = 256 << 10
)

// plugin is a program that prints a credential, such as aws eks get-token.
type plugin struct {
	APIVersion         string
	Command            string
	Args               []string
	Env                []struct{ Name, Value string }
	ProvideClusterInfo bool
}

type pluginRequest struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Spec       struct {
		Interactive bool     `json:"interactive"`
		Cluster     *cluster `json:"cluster,omitempty"`
	} `json:"spec"`
}

type pluginReply struct {
	APIVersion string
	Status     struct {
		Token, ClientCertificateData, ClientKeyData string
		ExpirationTimestamp                         time.Time
	}
}

func (p *plugin) run(ctx context.Context, h host.Host, proxy proxyFunc, c cluster) (credential, error) {
	if p.Command == "" || p.APIVersion == "" {
		return credential{}, finalf("the exec credential in %s needs a command and an apiVersion", kubeconfigPath)
	}
	subject := "the credential command " + printable.Line(p.Command)
	program, found := p.find(h)
	if !found {
		return credential{}, errors.New(subject + " is not installed")
	}
	ctx, cancel := context.WithTimeout(ctx, pluginTimeout)
	defer cancel()
	stdout, stderr := boundedOutput{stop: cancel}, boundedOutput{stop: cancel}
	cmd := exec.CommandContext(ctx, program, p.Args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = p.environment(proxy, c), &stdout, &stderr
	cmd.WaitDelay = time.Second // A child of the plugin may hold its output open.
	err := cmd.Run()

	var reply pluginReply
	replyErr := json.Unmarshal(stdout.data, &reply)
	status := reply.Status
	switch {
	case stdout.overflowed || stderr.overflowed:
		return credential{}, fmt.Errorf("%s printed more than %d KiB", subject, maxPluginOutput>>10)
	case err != nil && ctx.Err() != nil:
		return credential{}, fmt.Errorf("%s did not finish in time", subject)
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		return credential{}, fmt.Errorf("%s failed (%w)%s", subject, err, lastWords(credential{token: status.Token}.hideIn(string(stderr.data))))
	case replyErr != nil || status.Token == "" && status.ClientCertificateData == "":
		return credential{}, errors.New(subject + " printed no ExecCredential with a token or a certificate")
	case reply.APIVersion != p.APIVersion:
		return credential{}, errors.New(subject + " answered in another apiVersion than the kubeconfig asks for")
	}
	fresh, err := newCredential(status.Token, []byte(status.ClientCertificateData), []byte(status.ClientKeyData))
	fresh.expires = status.ExpirationTimestamp
	return fresh, err
}

// find looks only on the host, so a folder never borrows this machine's programs.
func (p *plugin) find(h host.Host) (string, bool) {
	if strings.Contains(p.Command, "/") {
		return h.Path(resolve(p.Command)), h.Exists(resolve(p.Command))
	}
	for _, folder := range append(filepath.SplitList(os.Getenv("PATH")), "/usr/local/bin", "/usr/bin") {
		if program, err := exec.LookPath(h.Path(path.Join(folder, p.Command))); err == nil && path.IsAbs(folder) {
			return program, true
		}
	}
	return "", false
}

func (p *plugin) environment(proxy proxyFunc, c cluster) []string {
	env := os.Environ()
	// Only HTTPS is added, so the metadata service is still reached directly. An
	// environment that names a proxy stays as it is, with its exceptions.
	if proxy != nil && cmp.Or(os.Getenv("https_proxy"), os.Getenv("HTTPS_PROXY")) == "" {
		if through, _ := proxy(&http.Request{URL: &url.URL{Scheme: "https", Host: "sts.amazonaws.com"}}); through != nil {
			env = append(env, "https_proxy="+through.String(), "HTTPS_PROXY="+through.String())
		}
	}
	for _, variable := range p.Env {
		env = append(env, variable.Name+"="+variable.Value)
	}
	request := pluginRequest{APIVersion: p.APIVersion, Kind: "ExecCredential"}
	if p.ProvideClusterInfo {
		request.Spec.Cluster = &c
	}
	info, _ := json.Marshal(request)
	return append(env, "KUBERNETES_EXEC_INFO="+string(info))
}

// lastWords is a failed plugin's last line, without a proxy's password or
// anything long enough to be a token.
func lastWords(stderr string) string {
	stderr = strings.TrimSpace(stderr)
	line := stderr[strings.LastIndexByte(stderr, '\n')+1:]
	return detail(regexp.MustCompile(`[\w.+=%-]{40,}|[^\s/:@]+:[^\s/@]+@`).ReplaceAllString(line, redact.Mark))
}

// boundedOutput stops a program that prints too much.
type boundedOutput struct {
	data       []byte
	overflowed bool
	stop       func()
}

func (b *boundedOutput) Write(p []byte) (int, error) {
	if len(b.data)+len(p) > maxPluginOutput {
		b.overflowed = true
		b.stop()
		return 0, errors.New("too much output")
	}
	b.data = append(b.data, p...)
	return len(p), nil
}
