// Package initrecord is what cfn-init and cfn-hup write down for the agent and for
// liftoff status. Only root can read it.
//
// cfn-init records each run as it goes. None of these calls can fail the run:
//
//	record := initrecord.Begin(h, initrecord.Call{Resource: "Web", ConfigSets: sets})
//	record.BeginConfig("install")
//	record.Declare(initrecord.Declared{Files: paths})
//	record.BeginCommand("01_migrate")
//	record.EndCommand(initrecord.Ran)
//	record.Succeed() // or record.Fail(initrecord.Failure{…})
//
// cfn-hup calls [Hooks.Record] after each action, and [Hooks.Send] after each poll.
//
// Runs are kept under /run, so none outlives its boot or gets into an image. What
// was declared, and the hooks' results, are kept in the instance's own folder
// beside its journal. liftoff clean removes both places.
package initrecord
