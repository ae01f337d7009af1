// Package cfn holds the wired example templates against cfn-lint, a judge of
// templates that this project did not write.
package cfn
