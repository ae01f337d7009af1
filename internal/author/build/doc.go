// Package build turns a loaded spec, or plain files, into user data. Package compose
// is its public front.
//
// [Spec] and [Files] each make a builder. Its methods buildSpec, buildFiles and finish, in
// builder.go, list the work in order, and most other files hold one item of that list:
//
//  1. The options override the spec (options.go, target.go, locked.go, given.go), and refs are filled (refs.go).
//  2. Each part is read from the spec's folder, taken apart and checked (parts.go, folder.go, input.go).
//  3. The other keys become cloud-config, plan entries or a node's settings (files.go, sshkeys.go, node.go).
//  4. The plan goes into its boothook (plan.go, steps.go), the configs are merged (config.go), and the scripts are numbered (names.go).
//  5. A fitter writes the archive within the size limit (fit.go).
//
// A value that CloudFormation fills travels through all this as a mark (marks.go, deferred_*.go).
// What is stored beside the user data is an [Object] (objects.go, assetfiles.go).
package build
