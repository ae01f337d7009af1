package docs

import (
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

// walkthroughs are the pages that a reader follows from top to bottom, in one
// folder, with no files but the examples and those that the page shows.
var walkthroughs = []string{"README.md", "docs/guides/tutorial.md"}

func TestWalkthroughsBuild(t *testing.T) {
	for _, name := range walkthroughs {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := newBareDesk(t)
			d.runs = slices.Concat(authoring, []string{"init"})
			d.write("liftoff.lock", newDesk(t).read("liftoff.lock")) // publish is not run here.
			d.walk(readPage(t, name))
		})
	}
}

// The pages take turns, so that the agent is packed only once.
func TestWalkthroughsBoot(t *testing.T) {
	guesttest.Image(t, container.Debian12)
	for _, name := range walkthroughs {
		t.Run(name, func(t *testing.T) {
			d := newBareDesk(t)
			d.program, d.env = guesttest.Binary(t), accountWithBucket(t, "acme-tools")
			d.runs = slices.Concat(authoring, []string{"init", "publish", "rehearse"})
			d.walk(readPage(t, name))
			t.Run("cfn-lint", func(t *testing.T) { wantCfnLintToPass(t, d.read("wired.yaml")) })
		})
	}
}

// accountWithBucket returns the environment of a user who may write to a stand-in's bucket.
func accountWithBucket(t *testing.T, bucket string) []string {
	t.Helper()
	cloud := fakeaws.New(fakeaws.Config{})
	cloud.CreateBucket(bucket)
	keys := cloud.CreateUser("reader", fakeaws.Permission{Action: "s3:*Object"})
	server := httptest.NewServer(cloud)
	t.Cleanup(server.Close)
	return append(fakeaws.Env(server.URL),
		"AWS_CONFIG_FILE="+os.DevNull, "AWS_SHARED_CREDENTIALS_FILE="+os.DevNull, "AWS_PROFILE=", "AWS_REGION="+cloud.Region(),
		"AWS_ACCESS_KEY_ID="+keys.AccessKeyID, "AWS_SECRET_ACCESS_KEY="+keys.SecretAccessKey, "AWS_SESSION_TOKEN=")
}

func (d *desk) walk(p page) {
	d.t.Helper()
	for _, b := range p.blocks {
		switch {
		case b.file != "":
			d.write(b.file, b.text)
		case b.language == "sh":
			d.follow(b.text)
		case b.isTranscript():
			command, shown := b.transcript()
			for _, r := range d.try(command) {
				r.wantOutput(d.t, shown)
				if failed := r.status != 0; failed != strings.Contains(shown, "\nFAILURE after") {
					d.t.Errorf("%s exits %d", command, r.status)
				}
			}
		default:
			d.t.Errorf("%s:%d is neither a command nor a file to save", p.name, b.line)
		}
	}
}
