package container

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// rebootStatus is how systemd-nspawn exits when the guest asks to be restarted.
const rebootStatus = 133

// A boot is one run of systemd-nspawn.
type boot struct {
	cmd    *exec.Cmd
	cgroup string
}

func (k *keeper) startBoot(number int, kernelArgument string, noExec []string, online bool, console io.Writer) (*boot, error) {
	cgroup, err := k.openCgroup("boot-" + strconv.Itoa(number))
	if err != nil {
		return nil, err
	}
	defer cgroup.Close()

	// A guest rules its own network, unless its routes are what guards the host's.
	network := "--capability=CAP_NET_ADMIN"
	if online {
		network = "--drop-capability=CAP_NET_ADMIN,CAP_NET_RAW"
	}
	cmd := exec.Command("nsenter", append([]string{
		"--target", strconv.Itoa(k.pid()), "--mount", "--net",
		"systemd-nspawn", "--quiet", "--directory", mergedDir, "--machine", k.name, "--hostname", hostname,
		"--register=no", "--keep-unit", "--settings=no", "--link-journal=no", "--resolv-conf=off", "--timezone=off",
		"--console=read-only", // a real /dev/console, in the place of the serial port
		network, "--setenv=SYSTEMD_COLORS=0",
		"--", "/bin/sh", "-c", initScript, "init", kernelArgument,
	}, noExec...)...)
	// With /tmp left alone it is on disk or in memory, as the image has it.
	cmd.Env = []string{systemPath, "TERM=dumb", "SYSTEMD_NSPAWN_TMPFS_TMP=0"}
	cmd.Stdout, cmd.Stderr = console, console
	cmd.WaitDelay = time.Second
	cmd.SysProcAttr = bornInto(cgroup)
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("starting systemd-nspawn: %w", err)
	}
	return &boot{cmd: cmd, cgroup: cgroup.Name()}, nil
}

// leader returns the host's id of the guest's systemd, or 0 until it takes commands.
func (b *boot) leader() int {
	pids, _ := os.ReadFile(b.cgroup + "/payload/init.scope/cgroup.procs") // absent at first
	for pid := range strings.FieldsSeq(string(pids)) {
		status, _ := os.ReadFile("/proc/" + pid + "/status")
		isFirst, _ := regexp.Match(`(?m)^NSpid:.*\t1$`, status)
		if isFirst && exists("/proc/"+pid+"/root/run/systemd/private") {
			number, _ := strconv.Atoi(pid)
			return number
		}
	}
	return 0
}
