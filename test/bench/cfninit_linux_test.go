package bench

import (
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

// BenchmarkCFNInit alternates cfn-init, which also fetches the metadata and keeps its
// logs, with two shell scripts. Each writes ten files and runs ten commands in an empty
// folder. The peer does the same work: it sets each mode, and gives each command a shell.
// The floor does neither.
func BenchmarkCFNInit(b *testing.B) {
	var files, commands []string
	floor := "set -e\ncd \"$1\"\nmkdir -p etc/app\n"
	peer := floor
	for i := range 10 {
		files = append(files, fmt.Sprintf(`"/etc/app/%d.conf": {"content": "port=%[1]d\n", "mode": "000644"}`, i))
		commands = append(commands, fmt.Sprintf(`"%d": {"command": "touch done.%[1]d"}`, i))
		peer += fmt.Sprintf("echo port=%d > etc/app/%[1]d.conf\nchmod 644 etc/app/%[1]d.conf\nsh -c 'touch done.%[1]d'\n", i)
		floor += fmt.Sprintf("echo port=%d > etc/app/%[1]d.conf\ntouch done.%[1]d\n", i)
	}
	cloud := fakeaws.New(fakeaws.Config{})
	stack := cloud.CreateStack(fakeaws.StackConfig{Name: "web", Resources: []fakeaws.Resource{{LogicalID: "Server", Timeout: time.Hour}}})
	stack.SetMetadata("Server", fmt.Sprintf(`{"AWS::CloudFormation::Init": {"config": {"files": {%s}, "commands": {%s}}}}`, strings.Join(files, ","), strings.Join(commands, ",")))
	server := httptest.NewServer(cloud.Launch(fakeaws.InstanceConfig{Stack: stack}))
	defer server.Close()
	env := append(fakeaws.Env(server.URL), "PATH="+os.Getenv("PATH"))

	// The folders are in memory, because each holds a /run, where every command is recorded.
	memory, err := os.MkdirTemp("/dev/shm", "liftoff-bench-") //nolint:usetesting // TempDir is on the disk.
	must(b, err)
	defer os.RemoveAll(memory)
	work := func(argv ...string) time.Duration {
		root, err := os.MkdirTemp(memory, "") //nolint:usetesting // TempDir is on the disk.
		must(b, err)
		took := timed(b, env, append(argv, root)...)
		for _, last := range []string{"etc/app/9.conf", "done.9"} {
			if _, err := os.Stat(filepath.Join(root, last)); err != nil {
				b.Fatal(err)
			}
		}
		return took
	}
	liftoff := guesttest.Binary(b)
	var ours, peers, floors []time.Duration
	for b.Loop() {
		ours = append(ours, work(liftoff, "cfn-init", "--stack", "web", "--resource", "Server", "--root"))
		peers = append(peers, work("sh", "-c", peer, "sh"))
		floors = append(floors, work("sh", "-c", floor, "sh"))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(medianMilliseconds(ours), "cfn-init-ms")
	b.ReportMetric(medianMilliseconds(peers), "script-ms")
	b.ReportMetric(medianMilliseconds(floors), "floor-ms")
	b.ReportMetric(medianMilliseconds(ours)-medianMilliseconds(peers), "extra-ms")
}
