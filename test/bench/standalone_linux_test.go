package bench

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

const smallJob = `#cloud-config
users: [{name: app}]
write_files: [{path: /etc/app.conf, content: "tier=web\n"}]
runcmd: ["echo ok >/srv/a", "echo ok >/srv/b"]
`

// BenchmarkBoot is the time from a container's start to the signal's arrival. The
// three ways take turns, so that each meets the same load.
func BenchmarkBoot(b *testing.B) {
	for _, name := range container.ImageNames() {
		b.Run(name, func(b *testing.B) {
			image := guesttest.Image(b, name)
			var floor, cloudInit, standalone []time.Duration
			for b.Loop() {
				floor = append(floor, bootAndCurl(b, container.Config{Image: image, NoCloudInit: true}, "true"))
				cloudInit = append(cloudInit, bootAndCurl(b, container.Config{Image: image}, "cloud-init status --wait"))
				standalone = append(standalone, bootWithAgent(b, container.Config{Image: image, NoCloudInit: true}))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(medianMilliseconds(floor), "floor-ms")
			b.ReportMetric(medianMilliseconds(cloudInit), "cloud-init-ms")
			b.ReportMetric(medianMilliseconds(standalone), "liftoff-ms")
		})
	}
}

// bootAndCurl has a unit run a command, and then call a server with curl.
func bootAndCurl(b *testing.B, config container.Config, command string) time.Duration {
	b.Helper()
	const unit = "/etc/systemd/system/signal.service"
	var started time.Time
	called := make(chan time.Time, 1)
	config.Instance = fakeaws.New(fakeaws.Config{}).Launch(fakeaws.InstanceConfig{UserData: []byte(smallJob)})
	config.Handlers = map[int]http.Handler{8080: http.HandlerFunc(func(http.ResponseWriter, *http.Request) { called <- time.Now() })}
	config.Files = map[string]container.File{unit: {Data: []byte("[Service]\nExecStart=/bin/sh -c '" + command + "; curl -s http://127.0.0.1:8080/'\n")}}
	config.Prepare = func(root string) error {
		started = time.Now()
		return os.Symlink(unit, filepath.Join(root, "etc/systemd/system/multi-user.target.wants/signal.service"))
	}
	guest := guesttest.Boot(b, config)
	defer guest.Close()
	select {
	case at := <-called:
		return at.Sub(started)
	case <-guesttest.Context(b).Done():
		b.Fatal("curl never called")
		return 0
	}
}

func bootWithAgent(b *testing.B, config container.Config) time.Duration {
	b.Helper()
	var started time.Time
	cloud := fakeaws.New(fakeaws.Config{})
	stack := cloud.CreateStack(fakeaws.StackConfig{Name: "web", Resources: []fakeaws.Resource{{LogicalID: "Group"}}})
	config.Instance = cloud.Launch(fakeaws.InstanceConfig{Stack: stack, UserData: []byte(smallJob)})
	config.Files = map[string]container.File{"/etc/liftoff/agent.yaml": {Data: []byte("signal: {stack: web, resource: Group}\n")}}
	config.Prepare = func(root string) error {
		defer func() { started = time.Now() }()
		return installAgent(b, root)
	}
	guest := guesttest.Boot(b, config)
	defer guest.Close()
	signals, err := stack.WaitSignals(guesttest.Context(b), 1)
	must(b, err)
	if done := guesttest.Shell(b, guest, "id -un app; cat /etc/app.conf /srv/a /srv/b"); signals[0].Status != "SUCCESS" || done != "app\ntier=web\nok\nok" {
		b.Fatalf("%s after %q", signals[0].Status, done)
	}
	if testing.Verbose() {
		b.Log(guesttest.Shell(b, guest, "liftoff status"))
	}
	return signals[0].Time.Sub(started)
}
