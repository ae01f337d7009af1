// Package drift tells whether a machine is still what its boot made.
//
// The agent records a baseline at the verdict with [Record]: the state of each file,
// package, account and service that the boot declared. cfn-hup brings it up to date
// around each hook with [BeforeHook]. [Verify] compares, and writes nothing.
package drift
