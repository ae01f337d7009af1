package kube

import (
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"

	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/instance/host"
)

const (
	environmentPath = "/etc/eks/kubelet/environment"
	hostnamePath    = "/proc/sys/kernel/hostname"
)

func nodeName(h host.Host) (string, error) {
	environment, err := h.ReadFile(environmentPath)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("the node's name is unknown: %w", err)
	}
	name := hostnameOverride(environment)
	if name == "" {
		hostname, err := h.ReadFile(hostnamePath)
		if err != nil {
			return "", fmt.Errorf("the node's name is unknown: %w", err)
		}
		name = string(hostname)
	}
	name = strings.ToLower(strings.TrimSpace(name))
	if !regexp.MustCompile(`^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$`).MatchString(name) {
		return "", fmt.Errorf("the node's name is not valid%s", detail(name))
	}
	return name, nil
}

// hostnameOverride is the last value of that flag in the kubelet's environment
// file, or "". Quotes are dropped, since no node name holds a space.
func hostnameOverride(environment []byte) string {
	var flags, name string
	for line := range strings.Lines(strings.ReplaceAll(string(textfile.Clean(environment)), "\\\n", "")) {
		if key, value, _ := strings.Cut(line, "="); strings.TrimSpace(key) == "NODEADM_KUBELET_ARGS" {
			flags = value
		}
	}
	words := strings.Fields(strings.NewReplacer(`"`, "", `'`, "", `\`, "").Replace(flags))
	for i, word := range words {
		flag, value, joined := strings.Cut(word, "=")
		switch {
		case strings.ReplaceAll(flag, "_", "-") != "--hostname-override":
		case joined:
			name = value
		case i+1 < len(words):
			name = words[i+1]
		}
	}
	return name
}
