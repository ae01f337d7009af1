// Package agent sees an EC2 instance's first boot through and signals how it
// ended: SUCCESS only if everything that the user data asked for happened.
//
// It runs on Linux, as root, from early in the boot. It follows cloud-init to
// its end, runs the steps of the plan that it finds in the user data, and signals
// once. Its progress is journalled by instance id, so [Run] resumes after a
// reboot or a crash, and starts afresh on a cloned image.
package agent
