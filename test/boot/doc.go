// Package boot has the tests that boot the built product on real systemd and
// cloud-init.
package boot
