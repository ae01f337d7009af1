package cfnhup

import (
	"fmt"
	"os"
	"runtime/debug"
	"strings"

	"golang.org/x/sys/unix"
)

// shrink gives back what an idle daemon does not need: garbage, and the program's code,
// of which start-up has touched megabytes that never run again. The kernel maps a page
// in again when it is needed, as it does after a shortage of memory.
func shrink() {
	maps, _ := os.ReadFile("/proc/self/maps")
	debug.FreeOSMemory()
	for line := range strings.Lines(string(maps)) {
		var from, to uintptr
		var access string
		// Only code is sure to be as it is in the file. A loader may have changed read-only data.
		if _, err := fmt.Sscanf(line, "%x-%x %s", &from, &to, &access); err == nil && access == "r-xp" && strings.Contains(line, " /") {
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, from, to-from, unix.MADV_DONTNEED)
		}
	}
}
