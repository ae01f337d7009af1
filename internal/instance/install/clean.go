//go:build linux

package install

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/instance/initrecord"
	"github.com/liftoff/liftoff/internal/instance/journal"
)

// Clean removes all that the agent has stored about any instance: journals with
// their user data, scripts, logs, the plan's env, the gates of EKS nodes and cfn-init's
// copy of the metadata.
//
// Making an image may reboot a running instance, which must not then run its user
// data and signal again. So that one keeps two empty marks, and its id is returned.
func Clean(ctx context.Context, h host.Host) (spared string, err error) {
	if h.IsLive() {
		if spared, err = runningInstance(ctx, h); err != nil {
			return "", err
		}
	}
	errs := []error{CancelResumption(h)}
	for _, name := range []string{journal.InstancesDir, journal.SpareDir, journal.AssetsDir, journal.LastInstance, journal.RunDir, journal.LogDir, EnvFile, initrecord.MetadataDir} {
		errs = append(errs, os.RemoveAll(h.Path(name)))
	}
	journal.ForgetOtherGates(h, "")
	if spared != "" {
		errs = append(errs, journal.Settled.Keep(h, spared), journal.Ungated.Keep(h, spared))
	}
	return spared, errors.Join(errs...)
}

// runningInstance is empty on a machine that is not on EC2.
func runningInstance(ctx context.Context, h host.Host) (string, error) {
	// A journal that cannot be read is removed like any other.
	if j, _ := journal.ThisBoot(h); j != nil && j.Running {
		return "", errors.New("the agent is still at work, and would write its journal again: wait with liftoff status --wait, or run systemctl stop liftoff && liftoff clean")
	} else if j != nil {
		return j.Report.Instance, nil
	}
	return cmp.Or(awsapi.RunningInstance(ctx), sparedEarlier(h)), nil
}

// sparedEarlier lets a second cleaning keep what the first kept, though IMDS is out of reach.
func sparedEarlier(h host.Host) string {
	entries, _ := os.ReadDir(h.Path(journal.InstancesDir))
	if len(entries) == 1 && journal.Settled.IsSet(h, entries[0].Name()) {
		return entries[0].Name()
	}
	return ""
}
