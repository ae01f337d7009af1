//go:build linux

package cfninit

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"syscall"

	"github.com/liftoff/liftoff/internal/format/initmeta"
	"github.com/liftoff/liftoff/internal/format/mustache"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/internal/instance/accounts"
	"github.com/liftoff/liftoff/internal/instance/files"
	"github.com/liftoff/liftoff/internal/instance/host"
)

const backupSuffix = ".bak"

// asMade leaves the owner that the kernel gives to what is new.
var asMade = host.Owner{UID: host.Unchanged, GID: host.Unchanged}

// writeFile reports whether the file is new or has other content. Whatever can fail
// comes before the old file is touched.
func (r *run) writeFile(ctx context.Context, file initmeta.File) (changed bool, err error) {
	owner, err := r.ownerOf(ctx, file)
	if err != nil {
		return false, err
	}
	name := path.Clean(file.Name)
	old, _ := os.Lstat(r.Host.Path(name))
	if old != nil && old.IsDir() {
		return false, errors.New("could not be written: a folder has that path")
	}
	made := files.FirstMissing(r.Host, name)
	if file.Link != "" {
		changed, err = r.placeLink(file, owner, old)
	} else {
		changed, err = r.placeContent(ctx, file, owner, old)
	}
	if err != nil {
		return false, err
	}
	return changed, files.RestoreLabels(ctx, r.tools, made)
}

func (r *run) ownerOf(ctx context.Context, file initmeta.File) (owner host.Owner, err error) {
	db := accounts.DB{Toolbox: r.tools}
	kind, name := "user", file.Owner
	if owner.UID, err = db.ID(ctx, "passwd", name); err == nil {
		kind, name = "group", file.Group
		owner.GID, err = db.ID(ctx, "group", name)
	}
	if errors.Is(err, accounts.ErrUnknown) {
		return owner, fmt.Errorf("has no owner: there is no %s %q", kind, name)
	} else if err != nil {
		return owner, fmt.Errorf("has no owner: cannot look up the %s %q: %w", kind, name, err)
	}
	return owner, nil
}

func (r *run) placeContent(ctx context.Context, file initmeta.File, owner host.Owner, old fs.FileInfo) (changed bool, err error) {
	var content io.ReadSeeker = bytes.NewReader(file.Content)
	if file.Source != "" {
		download, err := r.download(ctx, file.Source, file.Authentication)
		if err != nil {
			return false, err
		}
		defer download.Close()
		content = download
	}
	if file.Context != nil {
		if content, err = render(content, file.Context); err != nil {
			return false, fmt.Errorf("could not be rendered: %w", err)
		}
	}
	// Nothing of the old file's owner is kept.
	if old != nil && owner.UID == host.Unchanged {
		owner.UID = os.Geteuid()
	}
	if old != nil && owner.GID == host.Unchanged {
		owner.GID = os.Getegid()
	}
	err = r.inFolderOf(file, func(folder *host.Folder, name string) error {
		changed = !holds(folder, name, content)
		if _, err := content.Seek(0, io.SeekStart); err != nil {
			return err
		}
		if changed && old != nil {
			if err := folder.Backup(name, backupSuffix); err != nil {
				return err
			}
		}
		return folder.Place(host.File{Path: name, From: content, Mode: r.modeOf(file), Owner: owner})
	})
	return changed, err
}

func (r *run) placeLink(file initmeta.File, owner host.Owner, old fs.FileInfo) (changed bool, err error) {
	if target, _ := os.Readlink(r.Host.Path(file.Name)); target == file.Link {
		return false, nil
	}
	return true, r.inFolderOf(file, func(folder *host.Folder, name string) error {
		target := file.Link
		if !path.IsAbs(target) {
			target = path.Dir(path.Clean(file.Name)) + "/" + target
		}
		if err := r.Host.Chmod(target, file.Mode); err != nil {
			return fmt.Errorf("cannot set the mode of the link's target: %w", err)
		}
		if old != nil {
			if err := folder.Backup(name, backupSuffix); err != nil {
				return err
			}
		}
		return folder.SymlinkAnywhere(file.Link, name, owner)
	})
}

// inFolderOf works through the file's folder, so that a link at the file's own name is
// replaced and not followed.
func (r *run) inFolderOf(file initmeta.File, write func(folder *host.Folder, name string) error) error {
	above, name := path.Split(path.Clean(file.Name))
	folder, err := r.Host.OpenFolder(above, asMade, asMade)
	if err == nil {
		defer folder.Close()
		err = write(folder, name)
	}
	if err != nil {
		return fmt.Errorf("could not be written: %w", err)
	}
	return nil
}

func (r *run) modeOf(file initmeta.File) uint32 {
	if file.HasMode {
		return file.Mode
	}
	var old syscall.Stat_t
	if syscall.Stat(r.Host.Path(file.Name), &old) == nil && old.Mode&syscall.S_IFMT == syscall.S_IFREG {
		return old.Mode &^ syscall.S_IFMT
	}
	const neverWorldWritable = 0o664
	return neverWorldWritable &^ r.umask
}

// currentUmask has to set the mask to read it, so nothing else may be making files.
func currentUmask() uint32 {
	mask := syscall.Umask(0o077)
	syscall.Umask(mask)
	return uint32(mask)
}

// holds reports whether a regular file of the name has the content.
func holds(folder *host.Folder, name string, content io.Reader) bool {
	old, err := folder.Open(name)
	if err != nil {
		return false
	}
	defer old.Close()
	before, after := sha256.New(), sha256.New()
	_, errBefore := io.Copy(before, old)
	_, errAfter := io.Copy(after, content)
	return errBefore == nil && errAfter == nil && bytes.Equal(before.Sum(nil), after.Sum(nil))
}

func render(template io.Reader, context *yamlx.Node) (io.ReadSeeker, error) {
	text, err := io.ReadAll(io.LimitReader(template, mustache.MaxBytes+1))
	if err != nil {
		return nil, err
	}
	text, err = mustache.Render(string(text), context)
	return bytes.NewReader(text), err
}
