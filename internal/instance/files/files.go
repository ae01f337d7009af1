//go:build linux

// Package files puts a plan's files on the machine, and holds cloud-init back until they are there.
package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
	"github.com/liftoff/liftoff/internal/base/redact"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/instance/accounts"
	"github.com/liftoff/liftoff/internal/instance/fetch"
	"github.com/liftoff/liftoff/internal/instance/host"
)

const (
	maxDownload = 4 << 30
	// maxRendered bounds the one kind of download that is held in memory.
	maxRendered = 4 << 20
)

// Writer writes files on one machine.
type Writer struct {
	host.Toolbox

	AWS *awsapi.Client
	// Env is the plan's.
	Env map[string]plan.Value
	// Staging is the machine's path for a download whose digest is not yet checked.
	Staging string
	// Unpacked, if set, is told what comes out of an archive.
	Unpacked *Members
}

// Write puts one file in place, given the values of the secrets that it names. It can
// be repeated. Its error completes a sentence that starts with the file.
func (w Writer) Write(ctx context.Context, file plan.File, secrets map[string]string) error {
	owner, above, err := w.owners(ctx, file)
	if err != nil {
		return err
	}
	var download *os.File
	if file.URL.IsSet() {
		defer os.Remove(w.Host.Path(w.Staging))
		if download, err = w.download(ctx, file); err != nil {
			return err
		}
		defer download.Close()
	}
	made := FirstMissing(w.Host, file.Path)
	if file.Extract {
		if err := w.extract(ctx, download, file, owner, above); err != nil {
			return fmt.Errorf("could not be unpacked: %w", err)
		}
		return RestoreLabels(ctx, w.Toolbox, made)
	}
	placed := host.File{Path: file.Path, Mode: file.Permissions(), Owner: owner, FolderOwner: above}
	if download != nil && !file.Render {
		placed.From = download
	} else if placed.Data, err = w.content(file, download, secrets); err != nil {
		return fmt.Errorf("could not be rendered: %w", err)
	}
	if err := w.Host.Place(placed); err != nil {
		return fmt.Errorf("could not be written: %w", err)
	}
	return RestoreLabels(ctx, w.Toolbox, made)
}

func (w Writer) content(file plan.File, download *os.File, secrets map[string]string) (text []byte, err error) {
	switch {
	case file.Secret != "":
		return []byte(secrets[file.Secret]), nil
	case !file.Render:
		return file.Content, nil
	}
	if text = file.Content; download != nil {
		text, err = io.ReadAll(download)
	}
	values := map[string]string{}
	for name, value := range w.Env {
		values[name] = value.Text
	}
	for _, name := range file.Secrets {
		values[name] = secrets[name]
	}
	return plan.Render(text, values), err
}

// download returns only what has the right digest.
func (w Writer) download(ctx context.Context, file plan.File) (*os.File, error) {
	staging, limit := w.Host.Path(w.Staging), int64(maxDownload)
	if file.Render {
		limit = maxRendered
	}
	var digest string
	err := os.MkdirAll(filepath.Dir(staging), 0o755)
	if err == nil {
		digest, err = fetch.File(ctx, w.AWS, file.URL.Text, staging, limit)
	}
	switch from := redact.URLs(file.URL.Text); {
	case err != nil:
		return nil, fmt.Errorf("could not be downloaded from %s: %w", from, err)
	case !strings.EqualFold(digest, file.SHA256.Text):
		return nil, fmt.Errorf("was not written: %s has sha256 %s, not %s", from, digest, file.SHA256.Text)
	}
	return os.Open(staging)
}

// owners says who gets the file, and who the folders that have to be made above it:
// its owner inside that user's home, and otherwise root.
func (w Writer) owners(ctx context.Context, file plan.File) (owner, above host.Owner, err error) {
	above = host.Owner{UID: host.Unchanged, GID: host.Unchanged}
	if file.Owner == "" {
		return host.Owner{UID: os.Geteuid(), GID: os.Getegid()}, above, nil
	}
	db := accounts.DB{Toolbox: w.Toolbox}
	userName, groupName, _ := strings.Cut(file.Owner, ":")
	kind, name := "user", userName
	if owner.UID, err = db.ID(ctx, "passwd", name); err == nil {
		kind, name = "group", groupName
		owner.GID, err = db.ID(ctx, "group", name)
	}
	if errors.Is(err, accounts.ErrUnknown) {
		return owner, above, fmt.Errorf("has no owner: there is no %s %q", kind, name)
	} else if err != nil {
		return owner, above, fmt.Errorf("has no owner: cannot look up the %s %q: %w", kind, name, err)
	}
	user, unknown := db.User(userName)
	if home := path.Clean(user.Home); unknown == nil && home != "/" && plan.IsBelow(file.Path, home) {
		folder, err := w.Host.OpenFolder(home, user.Owner, above)
		if err != nil {
			return owner, above, fmt.Errorf("could not be written: %w", err)
		}
		folder.Close()
		above = user.Owner
	}
	return owner, above, nil
}

// FirstMissing is the top of what has to be made of a path, or "".
func FirstMissing(h host.Host, name string) (top string) {
	for ; name != "/" && !h.Exists(name); name = path.Dir(name) {
		top = name
	}
	return top
}

// RestoreLabels gives what is new the SELinux labels of its place.
func RestoreLabels(ctx context.Context, tools host.Toolbox, top string) error {
	if top == "" || !tools.Host.Exists("/sys/fs/selinux/enforce") || !tools.Host.Has("restorecon") {
		return nil
	}
	if err := tools.Do(ctx, "restorecon", "-R", top); err != nil {
		return fmt.Errorf("could not be labelled: %w", err)
	}
	return nil
}
