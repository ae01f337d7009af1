//go:build linux

package disks

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/format/ccsubset"
)

const (
	fstabPath = "/etc/fstab"
	// mark is cloud-init's, so that either replaces what the other wrote before imaging.
	mark = "comment=cloudconfig"
)

// fstab is the file as it was found.
type fstab struct {
	text string
	mode fs.FileMode
	// own are the image's lines: those without the mark.
	own []string
}

func (s System) readFstab() (fstab, error) {
	data, err := s.Host.ReadFile(fstabPath)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fstab{}, err
	}
	table := fstab{text: string(data), mode: 0o644}
	if info, err := os.Stat(s.Host.Path(fstabPath)); err == nil {
		table.mode = info.Mode().Perm()
	}
	for line := range strings.Lines(table.text) {
		if !strings.Contains(line, mark) {
			table.own = append(table.own, strings.TrimSuffix(line, "\n")+"\n")
		}
	}
	return table, nil
}

// covers reports whether the image has an entry for the same source or folder.
func (f fstab) covers(mount ccsubset.Mount) bool {
	return slices.ContainsFunc(f.own, func(line string) bool {
		fields := strings.Fields(line)
		return len(fields) > 1 && fields[0][0] != '#' &&
			(fields[0] == escape(mount.Source) || mount.Type != "swap" && fields[1] == escape(mount.Target))
	})
}

func (s System) writeFstab(ctx context.Context, old fstab, mounts []ccsubset.Mount) error {
	lines := slices.Clone(old.own)
	for _, mount := range mounts {
		lines = append(lines, fstabLine(mount))
	}
	text := strings.Join(lines, "")
	if text == old.text {
		return nil
	}
	if err := s.Host.WriteFile(fstabPath, []byte(text), old.mode); err != nil {
		return err
	}
	return s.Host.Systemd.Reload(ctx)
}

func fstabLine(m ccsubset.Mount) string {
	return escape(strings.Join([]string{m.Source, m.Target, m.Type, m.Options + "," + mark, m.Dump, m.Pass}, "\t")) + "\n"
}

func escape(text string) string { return strings.ReplaceAll(text, " ", `\040`) }
