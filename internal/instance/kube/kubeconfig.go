package kube

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"strings"

	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/internal/instance/host"
)

const kubeconfigPath = "/var/lib/kubelet/kubeconfig"

// kubeconfig is the cluster and the user that the current context names.
type kubeconfig struct {
	cluster cluster
	user    user
}

type cluster struct {
	Server     string `json:"server"`
	ServerName string `json:"tls-server-name,omitempty"`
	ProxyURL   string `json:"proxy-url,omitempty"`
	Insecure   bool   `json:"insecure-skip-tls-verify,omitempty"`
	CAFile     string `json:"certificate-authority,omitempty"`
	CA         []byte `json:"certificate-authority-data,omitempty"`
}

type user struct {
	Token           string  `json:"token"`
	TokenFile       string  `json:"tokenFile"`
	CertificateFile string  `json:"client-certificate"`
	Certificate     []byte  `json:"client-certificate-data"`
	KeyFile         string  `json:"client-key"`
	Key             []byte  `json:"client-key-data"`
	Exec            *plugin `json:"exec"`
}

func readKubeconfig(h host.Host) (kubeconfig, error) {
	data, err := h.ReadFile(kubeconfigPath)
	if errors.Is(err, fs.ErrNotExist) {
		return kubeconfig{}, fmt.Errorf("the kubelet has no %s yet", kubeconfigPath)
	} else if err != nil {
		return kubeconfig{}, err
	}
	config, err := parseKubeconfig(data)
	if err != nil {
		return kubeconfig{}, err
	}
	if config.cluster.CA, err = dataOrFile(h, config.cluster.CA, config.cluster.CAFile); err != nil {
		return kubeconfig{}, fmt.Errorf("the cluster's CA cannot be read: %w", err)
	}
	config.cluster.CAFile = ""
	return config, nil
}

// parseKubeconfig quotes nothing of the file in its errors, as it may hold keys.
func parseKubeconfig(data []byte) (kubeconfig, error) {
	root, findings := yamlx.Parse(textfile.Clean(data), yamlx.InFile(kubeconfigPath))
	if root == nil {
		return kubeconfig{}, finalf("%s is not valid YAML (line %d)", kubeconfigPath, findings[0].Line)
	}
	if root.Type() == yamlx.Null {
		// It may be being written.
		return kubeconfig{}, fmt.Errorf("%s is empty", kubeconfigPath)
	}
	context := named(root, "context", root.Get("current-context"))
	if context == nil {
		return kubeconfig{}, finalf("%s has no current context", kubeconfigPath)
	}
	var config kubeconfig
	if err := cmp.Or(decodeEntry(root, context, "cluster", &config.cluster), decodeEntry(root, context, "user", &config.user)); err != nil {
		return kubeconfig{}, err
	}
	if _, err := config.cluster.url(); err != nil {
		return kubeconfig{}, err
	}
	return config, nil
}

func decodeEntry(root, context *yamlx.Node, kind string, into any) error {
	entry := named(root, kind, context.Get(kind))
	if entry == nil {
		return finalf("%s lacks the %s of its current context", kubeconfigPath, kind)
	}
	if json.Unmarshal(entry.JSON(), into) != nil {
		return finalf("%s has a %s with a value of the wrong type, or bad base64 (from line %d)", kubeconfigPath, kind, entry.At.Line)
	}
	return nil
}

// named finds a context, cluster or user in the list of its kind.
func named(root *yamlx.Node, kind string, name *yamlx.Node) *yamlx.Node {
	for _, item := range root.Get(kind + "s").List() {
		if its := item.Get("name"); its != nil && name != nil && its.Text == name.Text {
			return item.Get(kind)
		}
	}
	return nil
}

// url takes a bare host as HTTPS, as the kubelet does.
func (c cluster) url() (*url.URL, error) {
	server, err := url.Parse(c.Server)
	if err != nil || server.Host == "" && !strings.Contains(c.Server, "://") {
		server, err = url.Parse("https://" + c.Server)
	}
	if err != nil || server.Scheme != "https" || server.Hostname() == "" {
		return nil, finalf("the server in %s is not an https URL", kubeconfigPath)
	}
	return server, nil
}

func dataOrFile(h host.Host, data []byte, file string) ([]byte, error) {
	if len(data) > 0 || file == "" {
		return data, nil
	}
	return h.ReadFile(resolve(file))
}

// resolve takes a relative path from the kubeconfig's folder.
func resolve(file string) string {
	if path.IsAbs(file) {
		return file
	}
	return path.Join(path.Dir(kubeconfigPath), file)
}
