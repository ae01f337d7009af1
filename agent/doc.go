// Package agent sees an EC2 instance's first boot through and signals how it
// ended: SUCCESS only if everything that the user data asked for happened.
//
// It runs on Linux, as root, from early in the boot, and does this in order:
//
//  1. It reads the user data from IMDS, and finds the plan in it.
//  2. It follows cloud-init through the parts and judges what that did. Where
//     cloud-init is absent or disabled, it runs the parts itself.
//  3. It runs the plan's steps, lets an EKS node join, and waits for the checks.
//  4. It stores a report, and signals once.
//
// The first failure goes straight to the report. Progress is journalled by
// instance id, so [Run] resumes after a reboot or a crash, and starts afresh on
// a cloned image.
package agent
