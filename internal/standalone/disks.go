//go:build linux

package standalone

func (m *Machine) growPartitions() action  { return nil }
func (m *Machine) resizeRoot() action      { return nil }
func (m *Machine) partitionDisks() action  { return nil }
func (m *Machine) makeFileSystems() action { return nil }
func (m *Machine) mountAll() action        { return nil }
