package bench

import (
	"fmt"
	"os"
	"runtime"
	"testing"
	"testing/fstest"
	"time"

	"github.com/liftoff/liftoff/compose"
	"github.com/liftoff/liftoff/internal/author/agentfile"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

// BenchmarkStockImage is the time from a container's start to the signal's arrival
// with the agent downloaded, beside that with the agent baked in. The two take turns.
func BenchmarkStockImage(b *testing.B) {
	binary, err := os.ReadFile(guesttest.Binary(b))
	must(b, err)
	packed := (&agentfile.Program{Arch: runtime.GOARCH, Data: binary}).Pack(func() {})
	image := guesttest.Image(b, container.AL2023Like)
	var baked, stock []time.Duration
	for b.Loop() {
		baked = append(baked, bootScript(b, image, nil))
		stock = append(stock, bootScript(b, image, packed))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(medianMilliseconds(baked), "baked-ms")
	b.ReportMetric(medianMilliseconds(stock), "stock-ms")
	b.ReportMetric(float64(len(binary))/1e6, "binary-MB")
	b.ReportMetric(float64(len(packed))/1e6, "download-MB")
}

// bootScript boots one script. The agent is baked in unless there is one to download.
func bootScript(b *testing.B, image container.Image, download []byte) time.Duration {
	b.Helper()
	cloud := fakeaws.New(fakeaws.Config{})
	spec := "version: 1\nsignal: {stack: web, resource: Group}\nparts: [{content: \"#!/bin/sh\\ntrue\\n\"}]\n"
	if download != nil {
		cloud.CreateBucket("tools").Put("liftoff.xz", download)
		spec += fmt.Sprintf("agent: {url: 's3://tools/liftoff.xz', sha256: %q}\n", plan.Digest(download))
	}
	userData, findings := compose.Spec(compose.File{Name: "spec.yaml", Data: []byte(spec)}, fstest.MapFS{}, compose.Options{})
	must(b, findings.Err())
	stack := cloud.CreateStack(fakeaws.StackConfig{Name: "web", Resources: []fakeaws.Resource{{LogicalID: "Group"}}})
	role := &fakeaws.Role{Name: "web", Allow: []fakeaws.Permission{{Action: "s3:GetObject"}}}

	var started time.Time
	guest := guesttest.Boot(b, container.Config{
		Image:    image,
		Instance: cloud.Launch(fakeaws.InstanceConfig{Stack: stack, UserData: userData, Role: role}),
		Prepare: func(root string) error {
			defer func() { started = time.Now() }()
			if download != nil {
				return nil
			}
			return installAgent(b, root)
		},
	})
	defer guest.Close()
	signals, err := stack.WaitSignals(guesttest.Context(b), 1)
	must(b, err)
	if signals[0].Status != "SUCCESS" {
		b.Fatal(guest.Console())
	}
	return signals[0].Time.Sub(started)
}
