// Package cfnhup is cfn-hup: it polls CloudFormation, and runs a hook when what that
// hook watches has changed. It has state of its own, and no bearing on the verdict.
//
// The daemon only keeps time. Each poll is a process of its own, the poller, for two
// reasons. The daemon stays small, since it never speaks TLS or parses metadata. And a
// hook that restarts cfn-hup's service is not cut off: its poller has left the service,
// sees it to its end, and stores the new value before the next daemon may look.
package cfnhup
