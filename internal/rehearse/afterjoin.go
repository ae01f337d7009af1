package rehearse

import (
	"bytes"
	"errors"
	"slices"

	"github.com/liftoff/liftoff/internal/author/eks"
	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/mime"
)

func startsAfterJoin(parts []mime.Part) bool {
	return slices.ContainsFunc(parts, func(p mime.Part) bool { return bytes.Equal(p.Body, []byte(eks.AfterJoinStarter)) })
}

// requireKubelet refuses an image on which after_join would wait for ever, and so never be tried.
func (r *Rehearsal) requireKubelet(disk host.Host) error {
	if !r.startsAfterJoin && !r.plan.AwaitsAfterJoin() ||
		disk.Exists("/usr/lib/systemd/system/kubelet.service") || disk.Exists("/etc/systemd/system/kubelet.service") {
		return nil
	}
	return errors.New("eks.after_join waits for the kubelet, and this image has none: add --image eks-like")
}
