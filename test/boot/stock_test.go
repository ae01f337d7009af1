package boot

import (
	"bytes"
	"compress/gzip"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

const stockPassword = "correct-horse-battery"

// stockDesk is a copy of one of the examples for stock images.
type stockDesk struct {
	t   *testing.T
	dir string
}

func newStockDesk(t *testing.T, example string) stockDesk {
	t.Helper()
	d := stockDesk{t, t.TempDir()}
	if err := os.CopyFS(d.dir, os.DirFS(repo+"/examples/stock-ami/"+example)); err != nil {
		t.Fatal(err)
	}
	return d
}

func (d stockDesk) write(name string, data []byte) {
	d.t.Helper()
	if err := os.WriteFile(filepath.Join(d.dir, name), data, 0o644); err != nil {
		d.t.Fatal(err)
	}
}

// wire runs the two commands of the README, and returns the template that they make.
func (d stockDesk) wire(buildFlags string) []byte {
	d.t.Helper()
	cloud := fakeaws.New(fakeaws.Config{})
	cloud.CreateBucket("acme-tools")
	keys := cloud.CreateUser("dev", fakeaws.Permission{Action: "s3:*Object"})
	server := httptest.NewServer(cloud)
	defer server.Close()
	env := append(fakeaws.Env(server.URL), "HOME="+os.Getenv("HOME"), "XDG_CACHE_HOME="+os.Getenv("XDG_CACHE_HOME"),
		"AWS_CONFIG_FILE="+os.DevNull, "AWS_SHARED_CREDENTIALS_FILE="+os.DevNull, "AWS_REGION="+cloud.Region(),
		"AWS_ACCESS_KEY_ID="+keys.AccessKeyID, "AWS_SECRET_ACCESS_KEY="+keys.SecretAccessKey)
	for _, args := range []string{"publish s3://acme-tools/liftoff", "build liftoff.yaml --template template.yaml --iam -o wired.yaml " + buildFlags} {
		cmd := exec.CommandContext(d.t.Context(), guesttest.Binary(d.t), strings.Fields(args)...)
		cmd.Dir, cmd.Env = d.dir, env
		if out, err := cmd.CombinedOutput(); err != nil {
			d.t.Fatalf("%s: %v\n%s", args, err, out)
		}
	}
	wired, err := os.ReadFile(filepath.Join(d.dir, "wired.yaml"))
	if err != nil {
		d.t.Fatal(err)
	}
	return wired
}

// holders lists the files that contain the text, packed or not.
func (d stockDesk) holders(text string) (names []string) {
	d.t.Helper()
	err := fs.WalkDir(os.DirFS(d.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(d.dir, name))
		if bytes.Contains(unpacked(data), []byte(text)) {
			names = append(names, name)
		}
		return err
	})
	if err != nil {
		d.t.Fatal(err)
	}
	return names
}

func unpacked(data []byte) []byte {
	reader, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return data
	}
	plain, _ := io.ReadAll(reader)
	return plain
}

func TestStockImageExample(t *testing.T) {
	guesttest.Slow(t)
	t.Parallel()
	web := newStockDesk(t, "web")
	photo := make([]byte, 200<<10)
	_, _ = rand.NewChaCha8([32]byte{}).Read(photo) // It never fails.
	web.write("site/photo.jpg", photo)
	wired := web.wire("--assets-dir objects")
	const given = " --image al2023-like --assets-dir objects --secret DB_PASSWORD=" + stockPassword

	t.Run("web", func(t *testing.T) {
		t.Parallel()
		out, err := rehearsal(t, web.dir, "wired.yaml --keep kept"+given).CombinedOutput()
		if err != nil || !bytes.Contains(out, []byte("and no agent")) || bytes.Contains(out, []byte(stockPassword)) {
			t.Errorf("want SUCCESS on an image with no agent, and no password: %v\n%s", err, out)
		}
		if holders := web.holders(stockPassword); len(holders) != 1 || !strings.HasSuffix(holders[0], "/etc/app.conf") {
			t.Errorf("only the rendered file may hold the password, but these do: %q", holders)
		}
	})

	t.Run("ecs", func(t *testing.T) {
		t.Parallel()
		ecs := newStockDesk(t, "ecs")
		ecs.wire("")
		const boot = "wired.yaml --image al2023-like --timeout 15s"
		wantRehearsal(t, rehearsal(t, ecs.dir, boot), 1, "Received FAILURE signal", "51678")
	})

	needs := map[string]string{"Download": "s3:GetObject", "ReadSecrets": "secretsmanager:GetSecretValue"}
	statements := regexp.MustCompile(`(?m)^( +)- Sid: (\w+)\n`).FindAllSubmatch(wired, -1)
	if len(statements) != len(needs) {
		t.Fatalf("want the statements %v:\n%s", needs, wired)
	}
	for _, statement := range statements {
		indent, id := string(statement[1]), string(statement[2])
		whole := regexp.MustCompile(`(?m)^` + indent + `- Sid: ` + id + `\n(` + indent + ` .*\n)+`)
		web.write(id+".yaml", whole.ReplaceAll(wired, nil))
		t.Run("web without "+id, func(t *testing.T) {
			t.Parallel()
			wantRehearsal(t, rehearsal(t, web.dir, id+".yaml"+given), 1, "Received FAILURE signal", "needs "+needs[id])
		})
	}
}
