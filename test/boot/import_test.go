package boot

import (
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/format/initmeta"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

// importCase is a template to rehearse as it is, and again once it is imported and built.
type importCase struct {
	template, importFlags, rehearseFlags string
	// keepsInit says that the spec calls cfn-init.
	keepsInit bool
	// file and call must be among what both boots leave, so that two idle boots do not pass.
	file, call string
	// dropped are the calls that only installed AWS's helpers.
	dropped []string
}

const stubbedHTTPD = " --stub yum --stub httpd.service"

func TestImportedInitLeavesTheSameMachine(t *testing.T) {
	t.Parallel()
	c := importCase{template: "testdata/import/sections.yaml", rehearseFlags: stubbedHTTPD, file: "etc/listing.after", call: "yum -y|install|httpd|php-8.1"}
	t.Run("translated", c.run)
	c.importFlags, c.keepsInit = "--keep-init", true
	t.Run("kept", c.run)
}

func TestImportedPublishedTemplatesLeaveTheSameMachine(t *testing.T) {
	t.Parallel()
	const (
		corpus     = repo + "/../shared/corpus/templates/"
		page       = "var/www/html/index.html"
		install    = "yum -y|install|httpd"
		health     = " --skip-step verify_instance_health/ELBHealthCheck"
		cloudWatch = "/opt/aws/amazon-cloudwatch-agent/bin/amazon-cloudwatch-agent-ctl"
	)
	if _, err := os.Stat(corpus); err != nil {
		t.Skip("the corpus of published templates is not beside this checkout")
	}
	helpers := []string{"yum install|-y|aws-cfn-bootstrap"}
	for _, c := range []importCase{
		{template: "InstanceWithCfnInit.yaml", rehearseFlags: stubbedHTTPD, file: page, call: install},
		{template: "AutoScalingMultiAZWithNotifications.yaml", rehearseFlags: stubbedHTTPD, file: page, call: install},
		{template: "AutoScalingRollingUpdates.yaml", rehearseFlags: stubbedHTTPD + health, file: page, call: install, dropped: helpers},
		{template: "AutoScalingRollingUpdates.json", rehearseFlags: stubbedHTTPD + health, file: page, call: install, dropped: helpers},
		{
			template: "ubuntu.yaml", rehearseFlags: " --stub wget --stub dpkg --stub apt-get --stub pip3 --stub " + cloudWatch,
			file: "opt/aws/amazon-cloudwatch-agent/etc/amazon-cloudwatch-agent.json", call: cloudWatch + " -a|stop",
			dropped: []string{"pip3 install|https://s3.amazonaws.com/cloudformation-examples/aws-cfn-bootstrap-py3-latest.tar.gz"},
		},
	} {
		name := c.template
		// Each of them starts cfn-hup, so only a copy without it has its metadata translated.
		c.template, c.keepsInit = corpus+name, true
		t.Run(name, c.run)
		c.template, c.keepsInit, c.rehearseFlags = withoutHup(t, c.template), false, strings.TrimSuffix(c.rehearseFlags, health)
		t.Run(name+" without cfn-hup", c.run)
	}
	// As published it fails, since its cfn-hup.conf is one line.
	t.Run("ELBStickinessSample.yaml without cfn-hup", importCase{
		template: withoutHup(t, corpus+"ELBStickinessSample.yaml"), importFlags: "--resource EC2Instance1",
		rehearseFlags: stubbedHTTPD + " --resource EC2Instance1", file: page, call: install, dropped: []string{"yum update|-y|aws-cfn-bootstrap"},
	}.run)
}

// withoutHup also leaves out the command that waits for a load balancer.
func withoutHup(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	template, findings := cfntemplate.Parse(name, data)
	if template == nil {
		t.Fatal(err, findings)
	}
	unwanted := regexp.MustCompile(`cfn.hup|^/etc/cfn/|^ELBHealthCheck$`)
	root := cfntemplate.LongForm(template.Root).Rebuild(func(node *yamlx.Node) *yamlx.Node {
		node.Pairs = slices.DeleteFunc(slices.Clone(node.Pairs), func(pair yamlx.Pair) bool { return unwanted.MatchString(pair.Key.Text) })
		return node
	})
	name = filepath.Join(t.TempDir(), "template.json")
	if err := os.WriteFile(name, initmeta.JSON(root, "  "), 0o600); err != nil {
		t.Fatal(err)
	}
	return name
}

func (c importCase) run(t *testing.T) {
	t.Parallel()
	guesttest.Image(t, container.Debian12)
	dir := t.TempDir()
	original, err := filepath.Abs(c.template)
	if err != nil {
		t.Fatal(err)
	}
	built := "built" + filepath.Ext(original)
	// A template with a stock image builds only with a download, which the guest will not need.
	download := " --agent-url https://downloads.invalid/liftoff --agent-sha256 " + strings.Repeat("0", 64)
	script := `"$0" import "$1" -o spec ` + c.importFlags + ` && "$0" build spec/liftoff.yaml --template "$1" -o "$2"` + download
	cmd := exec.CommandContext(t.Context(), "sh", "-c", script, guesttest.Binary(t), original, built)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v:\n%s", err, out)
	}
	if spec, err := os.ReadFile(filepath.Join(dir, "spec", "liftoff.yaml")); err != nil || strings.Contains(string(spec), "liftoff cfn-init") != c.keepsInit {
		t.Errorf("want a call of cfn-init: %v, got (%v)\n%s", c.keepsInit, err, spec)
	}

	before := rehearseForResult(t, filepath.Dir(original), filepath.Base(original)+c.rehearseFlags, 0)
	after := rehearseForResult(t, dir, built+" --without-agent=false"+c.rehearseFlags, 0)

	calls := func(r rehearsed) []string {
		return slices.DeleteFunc(callsOf(r.Stubbed), func(call string) bool { return slices.Contains(c.dropped, call) })
	}
	if want, got := calls(before), calls(after); !slices.Equal(want, got) || !slices.Contains(got, c.call) {
		t.Errorf("the original calls %q, and the import %q; both should have %q", want, got, c.call)
	}
	want, got := before.left(t), after.left(t)
	if got[c.file] == "" {
		t.Errorf("the import left no %s", c.file)
	}
	all := maps.Clone(want)
	maps.Copy(all, got)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if want[name] != got[name] {
			t.Errorf("/%s: the original left %q, and the import %q", name, want[name], got[name])
		}
	}
}

// ofTheBoot matches what differs between any two boots, the records of whatever ran them, and cfn-init's backups.
var ofTheBoot = regexp.MustCompile(`^(?:var/(?:log|tmp|cache)|var/lib/(?:cloud|systemd|liftoff|liftoff-rehearsal|staged-files|cfn-init|cfn-hup)|etc/liftoff)/` +
	`|^etc/(?:machine-id|sudoers.d/90-cloud-init-users|ssh/ssh_host_.*)$|\.bak$`)

// left has the mode and content of each file that the boot wrote, and the target of each link.
func (r rehearsed) left(t *testing.T) map[string]string {
	t.Helper()
	files, root := map[string]string{}, os.DirFS(filepath.Join(r.kept, "files"))
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || ofTheBoot.MatchString(name) {
			return err
		}
		if entry.Type() == fs.ModeSymlink {
			files[name], err = fs.ReadLink(root, name)
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		content, err := fs.ReadFile(root, name)
		files[name] = info.Mode().String() + " " + string(content)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}
