//go:build linux

package standalone

func (m *Machine) writeFiles() action         { return nil }
func (m *Machine) writeDeferredFiles() action { return nil }
func (m *Machine) trustCertificates() action  { return nil }
func (m *Machine) installPackages() action    { return nil }
func (m *Machine) sayFinalMessage() action    { return nil }
func (m *Machine) appends(bool) bool          { return false }
