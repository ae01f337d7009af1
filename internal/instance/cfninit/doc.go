// Package cfninit does the work of cfn-init and cfn-get-metadata: it applies the
// metadata that package initmeta has read to a Linux machine. docs/reference/cfn-init.md lists
// where it differs from AWS's programs.
package cfninit
