package host

import "os/exec"

// No command that runs on Windows starts a host's tools.
func stopAsGroup(*exec.Cmd) {}
