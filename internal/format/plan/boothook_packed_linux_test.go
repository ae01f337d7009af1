package plan

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/base/xz"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
)

func TestBoothookUnpacksAnAgentThatItHasChecked(t *testing.T) {
	packed := xz.Compress([]byte("#!/bin/sh\necho it ran; exit 1\n"), true)
	denied := groupMember()
	denied.Role.Deny = []fakeaws.Permission{{Action: "s3:GetObject"}}
	for name, c := range map[string]struct {
		tool, digest, want string
		instance           fakeaws.InstanceConfig
	}{
		"xz":      {"xz", Digest(packed), "cannot start: it ran", groupMember()},
		"python":  {"python3", Digest(packed), "cannot start: it ran", groupMember()},
		"neither": {"", Digest(packed), "cannot unpack the liftoff agent with xz or python3", groupMember()},
		"altered": {"xz", Digest(nil), "wrong sha256", groupMember()},
		"denied":  {"xz", Digest(packed), "needs s3:GetObject on tools/agent.xz", denied},
		"no role": {"xz", Digest(packed), "needs s3:GetObject on tools/agent.xz", fakeaws.InstanceConfig{}},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, c.instance)
			b.write("tools/python3", "#!/bin/sh\nexit 1\n")
			if c.tool != "" {
				needProgram(t, c.tool)
				program, _ := exec.LookPath(c.tool)
				if c.tool == "python3" {
					// What is on the PATH may be a wrapper, which needs more of it.
					executable, err := exec.CommandContext(t.Context(), program, "-c", "import sys; print(sys.executable, end='')").Output()
					b.must(err)
					program = string(executable)
				}
				b.record(c.tool, program)
			}
			b.CreateBucket("tools").Put("agent.xz", packed)
			b.boot(Plan{Agent: Agent{Download: Download{URL: Value{Text: "s3://tools/agent.xz"}, SHA256: Value{Text: c.digest}}}})
			if cause := b.read(stateFolder + "boothook-failure"); !strings.Contains(cause, c.want) || b.has("usr/bin/.liftoff") {
				t.Errorf("the cause is %q", cause)
			}
			if unpacked := strings.Contains("\n"+b.read("commands"), "\n-dc"); unpacked != (name == "xz") {
				t.Errorf("whether xz ran: %t", unpacked)
			}
		})
	}
}
