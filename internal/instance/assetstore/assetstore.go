// Package assetstore keeps on an instance the objects that every boot needs: the body
// of the plan, and the scripts. The plan's files go straight to their places instead.
package assetstore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
	"github.com/liftoff/liftoff/internal/format/assets"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/instance/fetch"
	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/instance/journal"
)

// ErrAbsent means that [Fetch] has not been through yet.
var ErrAbsent = errors.New("the assets have not been fetched")

func stored(h host.Host) assets.Source {
	return func(digest string) (io.ReadCloser, error) {
		return os.Open(h.Path(path.Join(journal.AssetsDir, digest)))
	}
}

// Plan gives the whole of a plan that may be a stub. With an error, it gives p.
func Plan(h host.Host, p plan.Plan) (plan.Plan, error) {
	if !p.IsStub() {
		return p, nil
	}
	body, err := stored(h).Read(p.Stub.Body)
	if err != nil {
		return p, ErrAbsent
	}
	whole, _, err := p.Join(body)
	if err != nil {
		return p, err
	}
	return whole, nil
}

// Fetch stores the objects of a stub. It stores none unless all are sound, so that
// no script runs in a boot that cannot succeed, and the body last, as the sign that all are there.
func Fetch(ctx context.Context, h host.Host, client *awsapi.Client, stub plan.Plan) error {
	body, err := download(ctx, client, stub, stub.Stub.Body, "the plan")
	if err != nil {
		return err
	}
	whole, scripts, err := stub.Join(body)
	if err != nil {
		return err
	}
	var objects [][]byte
	for _, digest := range scripts {
		script, err := download(ctx, client, stub, digest, whole.Sources[plan.SourceKey(plan.StandIn(digest))])
		if err != nil {
			return err
		}
		objects = append(objects, script)
	}
	if err := lookForFiles(ctx, client, whole); err != nil {
		return err
	}
	for _, object := range append(objects, body) {
		if err := h.WriteFile(path.Join(journal.AssetsDir, plan.Digest(object)), object, 0o600); err != nil {
			return fmt.Errorf("cannot store the assets: %w", err)
		}
	}
	_, err = Plan(h, stub)
	return err
}

// lookForFiles spares a boot the wait for a file that is due only after the packages.
func lookForFiles(ctx context.Context, client *awsapi.Client, p plan.Plan) error {
	for _, file := range p.Files {
		if file.Asset == "" {
			continue
		}
		url := p.AssetURL(file.Asset)
		if err := fetch.Read(ctx, client, url, func(io.Reader) error { return nil }); err != nil {
			return fmt.Errorf("cannot fetch %s, the asset for %s: %w", url, file.Path, err)
		}
	}
	return nil
}

func download(ctx context.Context, client *awsapi.Client, stub plan.Plan, digest, purpose string) (data []byte, err error) {
	url := stub.AssetURL(digest)
	err = fetch.Read(ctx, client, url, func(object io.Reader) (err error) {
		data, err = io.ReadAll(io.LimitReader(object, assets.MaxText))
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("cannot fetch %s, the asset for %s: %w", url, purpose, err)
	}
	if found := plan.Digest(data); found != digest {
		return nil, fmt.Errorf("%s, the asset for %s, has been altered: its sha256 is %s", url, purpose, found)
	}
	return data, nil
}

// Become replaces the file of a [plan.StandIn] with the script that it stands for, which
// then has the name, the folder and the mode that it would have had without assets.
func Become(h host.Host, digest, file string) error {
	if text, err := h.ReadFile(file); err != nil {
		return err
	} else if named, _ := plan.StandsFor(text); named != digest || digest == "" {
		return fmt.Errorf("%s does not stand for the asset %s", file, digest)
	}
	script, err := stored(h).Read(digest)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("the asset %s is not on this instance, which fetches assets only in its first boot: see liftoff status", digest)
	} else if err != nil {
		return err
	}
	return h.WriteFile(file, script, 0o700)
}
