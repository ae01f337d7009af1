//go:build linux

package standalone

import (
	"context"
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/liftoff/liftoff/internal/format/ccsubset"
	"github.com/liftoff/liftoff/internal/instance/standalone/disks"
)

// disks is for use within an action: Log and Note are not set before.
func (m *Machine) disks() disks.System {
	system := disks.System{Toolbox: m.Toolbox, Metadata: m.Instance.Metadata, Patience: 30 * time.Second}
	// growpart keeps its backup there. This early, /tmp may be full or about to be emptied.
	system.Env = slices.Concat(m.Env, []string{"TMPDIR=/run"})
	return system
}

// MappedDevices lists the items of the metadata that the disk keys will read.
func (m *Machine) MappedDevices() (items []string) {
	wanted := m.Settings.Disks
	names := slices.Clone(wanted.Growth.Partitions)
	for _, table := range wanted.Tables {
		names = append(names, table.Device)
	}
	for _, system := range wanted.FileSystems {
		names = append(names, system.Device.Name)
	}
	for _, mount := range wanted.Mounts {
		names = append(names, mount.Device.Name)
	}
	for _, name := range names {
		if name != "" && !path.IsAbs(name) {
			items = append(items, disks.MappingItem(name))
		}
	}
	return items
}

func (m *Machine) growPartitions() action {
	growth := m.Settings.Disks.Growth
	if len(growth.Partitions) == 0 || !m.Host.IsLive() {
		return nil
	}
	return func(ctx context.Context) error {
		// bootcmd or write_files may only just have made it.
		if !growth.Forced && m.Host.Exists("/etc/growroot-disabled") {
			if growth.PartitionsAsked {
				m.Note("growpart is turned off by /etc/growroot-disabled")
			}
			return nil
		}
		for _, name := range growth.Partitions {
			if err := m.disks().GrowPartition(ctx, name, growth.PartitionsAsked); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
		return nil
	}
}

func (m *Machine) resizeRoot() action {
	growth := m.Settings.Disks.Growth
	if !growth.Root || !m.Host.IsLive() {
		return nil
	}
	return func(ctx context.Context) error { return m.disks().GrowFileSystem(ctx, "/", growth.RootAsked) }
}

func (m *Machine) partitionDisks() action {
	return forEachDisk(m, m.Settings.Disks.Tables, disks.System.Partition, func(t ccsubset.Table) string { return t.Device })
}

func (m *Machine) makeFileSystems() action {
	return forEachDisk(m, m.Settings.Disks.FileSystems, disks.System.Format, func(f ccsubset.FileSystem) string { return f.Device.Name })
}

func (m *Machine) mountAll() action {
	return func(ctx context.Context) error {
		return m.disks().Mount(ctx, m.Settings.Disks.Mounts, m.Settings.Disks.Swap)
	}
}

func forEachDisk[T any](m *Machine, entries []T, apply func(disks.System, context.Context, T) error, name func(T) string) action {
	if len(entries) == 0 {
		return nil
	}
	return func(ctx context.Context) error {
		for _, entry := range entries {
			if err := apply(m.disks(), ctx, entry); err != nil {
				return fmt.Errorf("%s: %w", name(entry), err)
			}
		}
		return nil
	}
}
