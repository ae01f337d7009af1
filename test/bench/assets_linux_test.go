package bench

import (
	"fmt"
	"math/rand/v2"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

// BenchmarkAssets is the memory that it takes to build 100 MB of files that do not
// compress, and that the agent takes to unpack them.
func BenchmarkAssets(b *testing.B) {
	const spec = `version: 1
assets: s3://artifacts/boot
files: [{source: site, path: /srv/site}]
signal: {stack: web, resource: Group}
`
	dir, noise := b.TempDir(), rand.NewChaCha8([32]byte{})
	must(b, os.WriteFile(dir+"/spec.yaml", []byte(spec), 0o600))
	must(b, os.Mkdir(dir+"/site", 0o700))
	for i := range 501 {
		data := make([]byte, 100_000)
		if i == 500 {
			data = make([]byte, 50_000_000)
		}
		_, _ = noise.Read(data) // It cannot fail.
		must(b, os.WriteFile(fmt.Sprintf("%s/site/%d", dir, i), data, 0o600))
	}
	var building, unpacking float64
	for b.Loop() {
		building = max(building, peakMiB(b, fakeaws.Env("http://127.0.0.1:1"),
			"sh", "-c", `exec "$@" 2>/dev/null`, "sh", guesttest.Binary(b), "build", dir+"/spec.yaml", "--assets-dir", dir+"/out", "-o", dir+"/stub"))
		unpacking = max(unpacking, unpackAssets(b, dir))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(building, "build-peak-MiB")
	b.ReportMetric(unpacking, "agent-peak-MiB")
}

func unpackAssets(b *testing.B, dir string) (peak float64) {
	b.Helper()
	cloud, root := fakeaws.New(fakeaws.Config{}), b.TempDir()
	bucket := cloud.CreateBucket("artifacts")
	objects, err := filepath.Glob(dir + "/out/*")
	must(b, err)
	for _, object := range objects {
		data, err := os.ReadFile(object)
		must(b, err)
		bucket.Put("boot/"+filepath.Base(object), data)
	}
	stub, err := os.ReadFile(dir + "/stub")
	must(b, err)
	stack := cloud.CreateStack(fakeaws.StackConfig{Name: "web", Resources: []fakeaws.Resource{{LogicalID: "Group"}}})
	role := &fakeaws.Role{Name: "web", Allow: []fakeaws.Permission{{Action: "s3:GetObject"}}}
	server := httptest.NewServer(cloud.Launch(fakeaws.InstanceConfig{Stack: stack, UserData: stub, Role: role}))
	defer server.Close()
	peak = peakMiB(b, fakeaws.Env(server.URL), "sh", "-c", `exec "$@" >/dev/null 2>&1`, "sh", guesttest.Binary(b), "agent", "--root", root)
	if files, _ := os.ReadDir(root + "/srv/site"); len(files) != 501 || stack.Signals()[0].Status != "SUCCESS" {
		b.Fatalf("%d files, and the stack got %+v", len(files), stack.Signals())
	}
	return peak
}
