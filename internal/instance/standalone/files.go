//go:build linux

package standalone

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/liftoff/liftoff/internal/format/ccsubset"
	"github.com/liftoff/liftoff/internal/instance/accounts"
	"github.com/liftoff/liftoff/internal/instance/host"
)

// appends reports whether writing a batch twice would differ from writing it once.
func (m *Machine) appends(deferred bool) bool {
	return slices.ContainsFunc(m.fileBatch(deferred), func(file ccsubset.File) bool { return file.Append })
}

func (m *Machine) fileBatch(deferred bool) []ccsubset.File {
	return slices.DeleteFunc(slices.Clone(m.Settings.Files), func(file ccsubset.File) bool { return file.Deferred != deferred })
}

func (m *Machine) writeBatch(deferred bool) action {
	files := m.fileBatch(deferred)
	if len(files) == 0 {
		return nil
	}
	return func(ctx context.Context) error {
		for _, file := range files {
			if err := ctx.Err(); err != nil {
				return err
			}
			owner, err := m.ownerOfFile(ctx, file)
			if err != nil {
				return err
			}
			made := m.missing(file.Path)
			err = m.Host.Place(host.File{Path: file.Path, Data: file.Content, Mode: file.Mode, Append: file.Append, Owner: owner, FolderOwner: owner})
			if err == nil {
				err = m.restoreLabel(ctx, made...)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
}

// missing lists what is not there yet of a path, from the top.
func (m *Machine) missing(name string) (names []string) {
	for name = path.Join("/", name); name != "/" && !m.Host.Exists(name); name = path.Dir(name) {
		names = append(names, name)
	}
	slices.Reverse(names)
	return names
}

func (m *Machine) ownerOfFile(ctx context.Context, file ccsubset.File) (owner host.Owner, err error) {
	kind, name := "user", file.User
	if owner.UID, err = m.accounts().ID(ctx, "passwd", name); err == nil {
		kind, name = "group", file.Group
		owner.GID, err = m.accounts().ID(ctx, "group", name)
	}
	switch {
	case err == nil:
		return owner, nil
	case !errors.Is(err, accounts.ErrUnknown):
		return owner, fmt.Errorf("%s: look up the %s %q: %w", file.Path, kind, name, err)
	case file.Deferred:
		return owner, fmt.Errorf("%s: there is no %s %q to own it", file.Path, kind, name)
	}
	return owner, fmt.Errorf("%s: there is no %s %q to own it (defer: true waits for users and packages)", file.Path, kind, name)
}
