package cfnhup

const (
	// PIDFile names the daemon, which holds a lock on it.
	PIDFile = "/var/run/cfn-hup.pid"
	// StateDir holds the last values, secrets included, so only root may enter it.
	StateDir = "/var/lib/cfn-hup"
	// PollLock is held for the whole of a poll, with its hooks.
	PollLock = StateDir + "/poll.lock"
)
