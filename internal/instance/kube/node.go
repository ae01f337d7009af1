// Package kube asks a Kubernetes cluster about this machine's own Node object,
// as the kubelet would. Each call tries once, and its error says what was seen.
package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/liftoff/liftoff/internal/base/logtail"
	"github.com/liftoff/liftoff/internal/base/printable"
	"github.com/liftoff/liftoff/internal/instance/host"
)

const bootIDPath = "/proc/sys/kernel/random/boot_id"

type node struct {
	Kind     string
	Metadata struct{ Name string }
	Status   struct {
		NodeInfo   struct{ BootID string }
		Conditions []struct{ Type, Status, Reason, Message string }
	}
}

// Registered holds once this boot's kubelet has its Node in the cluster. The
// proxy may be nil.
func Registered(ctx context.Context, h host.Host, proxy func(*http.Request) (*url.URL, error)) error {
	_, err := ownNode(ctx, h, proxy)
	return err
}

// Ready holds once the node is Registered and its Ready condition is True.
func Ready(ctx context.Context, h host.Host, proxy func(*http.Request) (*url.URL, error)) error {
	own, err := ownNode(ctx, h, proxy)
	if err != nil {
		return err
	}
	for _, condition := range own.Status.Conditions {
		if condition.Type != "Ready" {
			continue
		}
		if condition.Status == "True" {
			return nil
		}
		reason := cmp.Or(condition.Reason, "Ready="+condition.Status)
		return fmt.Errorf("the node %s is not Ready%s%s", own.Metadata.Name, detail(reason), detail(condition.Message))
	}
	return fmt.Errorf("the node %s has no Ready condition yet", own.Metadata.Name)
}

// Final reports whether waiting cannot mend err, which is so only for settings
// that cannot work. Missing files and access entries may yet arrive.
func Final(err error) bool {
	return errors.As(err, new(finalError))
}

type finalError struct{ error }

func finalf(format string, args ...any) error { return finalError{fmt.Errorf(format, args...)} }

func ownNode(ctx context.Context, h host.Host, proxy proxyFunc) (node, error) {
	config, err := readKubeconfig(h)
	if err != nil {
		return node{}, err
	}
	name, err := nodeName(h)
	if err != nil {
		return node{}, err
	}
	own, err := getNode(ctx, h, proxy, config, name)
	if err != nil {
		return node{}, err
	}
	// Names come from addresses, so a new instance can inherit a dead one's Node.
	bootID, _ := h.ReadFile(bootIDPath)
	if ours, theirs := strings.TrimSpace(string(bootID)), own.Status.NodeInfo.BootID; ours != "" && theirs != "" && ours != theirs {
		return node{}, fmt.Errorf("the node %s is not registered by this boot: its Node object is left from an earlier boot or instance", name)
	}
	return own, nil
}

// detail makes another program's words, if any, fit to end a message.
func detail(text string) string {
	if text = strings.TrimSpace(text); text == "" {
		return ""
	}
	return ": " + logtail.Shorten(printable.Line(text), 400)
}
