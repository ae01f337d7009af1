//go:build linux

package standalone

func (m *Machine) setHostname() action    { return nil }
func (m *Machine) updateHostname() action { return nil }
func (m *Machine) updateEtcHosts() action { return nil }
func (m *Machine) makeAccounts() action   { return nil }
func (m *Machine) makeHostKeys() action   { return nil }
func (m *Machine) authorizeKeys() action  { return nil }
func (m *Machine) setPasswords() action   { return nil }
func (m *Machine) setTimezone() action    { return nil }
