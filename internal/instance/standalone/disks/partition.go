//go:build linux

package disks

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/format/ccsubset"
)

// Partition gives a disk its table. One that matches is kept, even with Overwrite.
func (s System) Partition(ctx context.Context, table ccsubset.Table) error {
	device, err := s.locate(ctx, table.Device)
	if err != nil {
		return err
	}
	disk := blockAt(device)
	if disk == "" || disk.number() > 0 {
		return fmt.Errorf("%s is not a whole disk", device)
	}
	found, err := s.inspect(ctx, device)
	if err != nil {
		return err
	}
	if len(table.Partitions) == 0 {
		return s.clear(ctx, found, table.Overwrite)
	}
	if !s.Host.Has("sfdisk") {
		return errors.New("sfdisk is not installed")
	}
	switch matches, err := s.hasTable(ctx, found, table); {
	case err != nil:
		return err
	case matches:
		s.Note(device + " already has such partitions, and keeps them at their sizes")
	default:
		if err := s.writeTable(ctx, found, table); err != nil {
			return err
		}
	}
	if len(disk.partitions()) == 0 {
		// The kernel does not read the table of every device by itself.
		err = s.Do(ctx, "partx", "--update", device)
		s.settle(ctx)
	}
	return err
}

// hasTable does not compare sizes: a volume that was made larger must keep its data.
func (s System) hasTable(ctx context.Context, found content, want ccsubset.Table) (bool, error) {
	if !found.has("gpt") && !found.has("dos") {
		return false, nil
	}
	out, err := s.Run(ctx, "sfdisk", "--quiet", "--json", found.path)
	if err != nil {
		return false, err
	}
	type partition struct{ Type string }
	var dump struct {
		PartitionTable struct {
			Label      string
			Partitions []partition
		}
	}
	// Remarks, such as on a disk that has grown, may come first.
	if err := json.Unmarshal([]byte(out[max(strings.Index(out, "{"), 0):]), &dump); err != nil {
		return false, fmt.Errorf("reading sfdisk's output: %w", err)
	}
	have := dump.PartitionTable
	if len(have.Partitions) == 0 || want.Kind != "" && want.Kind != have.Label {
		return false, nil
	}
	return want.AnyLayout || slices.EqualFunc(have.Partitions, want.Partitions, func(have partition, want ccsubset.Partition) bool {
		return want.Type == "" || strings.EqualFold(have.Type, want.Type)
	}), nil
}

func (s System) writeTable(ctx context.Context, found content, table ccsubset.Table) error {
	if err := s.clear(ctx, found, table.Overwrite); err != nil {
		return err
	}
	disk := blockAt(found.path)
	sectors := disk.size() / cmp.Or(disk.attribute("queue/logical_block_size"), sector)
	var script strings.Builder
	fmt.Fprintf(&script, "label: %s\n", cmp.Or(table.Kind, "dos"))
	for i, partition := range table.Partitions {
		size := ""
		if i < len(table.Partitions)-1 {
			size = fmt.Sprint(max(int64(float64(sectors)*(partition.Percent/100)), 1))
		}
		fmt.Fprintf(&script, ",%s,%s\n", size, cmp.Or(partition.Type, "L"))
	}
	// A file system may outlive its table, and turn up in a new partition.
	wipe := "--wipe-partitions=never"
	if table.Overwrite {
		wipe = "--wipe-partitions=always"
	}
	_, err := s.RunWith(ctx, script.String(), "sfdisk", "--quiet", wipe, found.path)
	s.settle(ctx)
	return err
}
