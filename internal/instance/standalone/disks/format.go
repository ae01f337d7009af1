//go:build linux

package disks

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/format/ccsubset"
)

// Format makes a file system, or keeps the one that is there if it matches.
// Overwrite renews a match only in a place that was named exactly.
func (s System) Format(ctx context.Context, want ccsubset.FileSystem) error {
	places, err := s.placesFor(ctx, want.Device)
	if err != nil {
		return err
	}
	exact := want.Device.Partition >= 0
	if i := slices.IndexFunc(places, func(c content) bool { return c.matches(want) }); i >= 0 && (!exact || !want.Overwrite) {
		s.Note(fmt.Sprintf("%s already holds %s, which is kept", places[i].path, places[i]))
		return nil
	}
	place, err := choose(places, want)
	if err != nil {
		return err
	}
	command := mkfs(want, place.path)
	if !s.Host.Has(command[0]) {
		return fmt.Errorf("%s is not installed", command[0])
	}
	if err := s.clear(ctx, place, want.Overwrite || place.isOnly(want.Replace)); err != nil {
		return err
	}
	if err := s.Do(ctx, command...); err != nil {
		return err
	}
	s.settle(ctx)
	made, err := s.inspect(ctx, place.path)
	if err == nil && made.isBlank() {
		return fmt.Errorf("%s succeeded, but %s holds no file system", command[0], place.path)
	}
	return err
}

// placesFor lists where the file system may go.
func (s System) placesFor(ctx context.Context, device ccsubset.Device) (places []content, err error) {
	name, err := s.locate(ctx, device.Name)
	if err == nil && device.Partition > 0 {
		name, err = s.locatePartition(ctx, name, device.Partition)
	}
	if err != nil {
		return nil, err
	}
	whole, err := s.inspect(ctx, name)
	if err != nil || device.Partition >= 0 || len(whole.partitions) == 0 {
		return []content{whole}, err
	}
	for _, partition := range whole.partitions {
		node, err := s.locatePartition(ctx, name, partition.number())
		if err != nil {
			return nil, err
		}
		place, err := s.inspect(ctx, node)
		if err != nil {
			return nil, err
		}
		// Boot code has no signature, and neither has the stub of an extended partition.
		if partition.size() > 4<<20 || !place.isBlank() {
			places = append(places, place)
		}
	}
	return places, nil
}

// choose never guesses which of several partitions is to be overwritten.
func choose(places []content, want ccsubset.FileSystem) (content, error) {
	if i := slices.IndexFunc(places, func(c content) bool { return c.isBlank() || c.isOnly(want.Replace) }); i >= 0 {
		return places[i], nil
	}
	if len(places) == 1 {
		return places[0], nil
	}
	reasons := []string{"no partition is free or matches"}
	for _, place := range places {
		reasons = append(reasons, fmt.Sprintf("%s holds %s", place.path, place))
	}
	return content{}, fmt.Errorf("%s; to overwrite one, give its number", strings.Join(reasons, "; "))
}

func (c content) isOnly(kind string) bool {
	return len(c.partitions) == 0 && len(c.signatures) == 1 && c.has(kind)
}

func (c content) matches(want ccsubset.FileSystem) bool {
	return slices.ContainsFunc(c.signatures, func(found signature) bool {
		// The tools for ext4 and swap cut a long label short.
		labelled := found.Label == want.Label || len(found.Label) >= 15 && strings.HasPrefix(want.Label, found.Label)
		switch {
		case want.Type == "":
			return labelled && want.Label != ""
		case found.Type != want.Type && (found.Type != "vfat" || !isFAT(want.Type)):
			return false
		case want.Device.Partition == ccsubset.AutoPartition:
			return labelled
		}
		return labelled || want.Label == "" || want.Device.Partition == ccsubset.AnyPartition
	})
}

func isFAT(kind string) bool { return kind == "vfat" || kind == "fat" || kind == "msdos" }

// mkfs has no flag to force, since the device is blank by then.
func mkfs(want ccsubset.FileSystem, device string) []string {
	if want.Command != nil {
		return want.CommandFor(device)
	}
	command, labelFlag := []string{"mkfs." + want.Type}, "-L"
	switch {
	case want.Type == "swap":
		command[0] = "mkswap"
	case want.Type == "f2fs":
		labelFlag = "-l"
	case isFAT(want.Type):
		labelFlag = "-n"
	}
	if want.Label != "" {
		command = append(command, labelFlag, want.Label)
	}
	return slices.Concat(command, want.Options, []string{device})
}
