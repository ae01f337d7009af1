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
// logs, with a shell script. Each writes ten files and runs ten commands in an empty folder.
func BenchmarkCFNInit(b *testing.B) {
	var files, commands []string
	script := "set -e\ncd \"$1\"\nmkdir -p etc/app\n"
	for i := range 10 {
		files = append(files, fmt.Sprintf(`"/etc/app/%d.conf": {"content": "port=%[1]d\n", "mode": "000644"}`, i))
		commands = append(commands, fmt.Sprintf(`"%d": {"command": "touch done.%[1]d"}`, i))
		// The script is as cheap as one can be: it starts no process for a file, and no shell for a command.
		script += fmt.Sprintf("echo port=%d > etc/app/%[1]d.conf\ntouch done.%[1]d\n", i)
	}
	cloud := fakeaws.New(fakeaws.Config{})
	stack := cloud.CreateStack(fakeaws.StackConfig{Name: "web", Resources: []fakeaws.Resource{{LogicalID: "Server", Timeout: time.Hour}}})
	stack.SetMetadata("Server", fmt.Sprintf(`{"AWS::CloudFormation::Init": {"config": {"files": {%s}, "commands": {%s}}}}`, strings.Join(files, ","), strings.Join(commands, ",")))
	server := httptest.NewServer(cloud.Launch(fakeaws.InstanceConfig{Stack: stack}))
	defer server.Close()
	env := append(fakeaws.Env(server.URL), "PATH="+os.Getenv("PATH"))

	work := func(argv ...string) time.Duration {
		root := b.TempDir()
		took := timed(b, env, append(argv, root)...)
		for _, last := range []string{"etc/app/9.conf", "done.9"} {
			if _, err := os.Stat(filepath.Join(root, last)); err != nil {
				b.Fatal(err)
			}
		}
		return took
	}
	liftoff := guesttest.Binary(b)
	var ours, scripts []time.Duration
	for b.Loop() {
		ours = append(ours, work(liftoff, "cfn-init", "--stack", "web", "--resource", "Server", "--root"))
		scripts = append(scripts, work("sh", "-c", script, "sh"))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(medianMilliseconds(ours), "cfn-init-ms")
	b.ReportMetric(medianMilliseconds(scripts), "script-ms")
	b.ReportMetric(medianMilliseconds(ours)-medianMilliseconds(scripts), "extra-ms")
}
