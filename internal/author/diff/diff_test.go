package diff

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/mime"
)

// archive takes parts as "headers\n\nbody".
func archive(parts ...string) string {
	return "MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=B\n\n--B\n" + strings.Join(parts, "\n--B\n") + "\n--B--\n"
}

func leaf(mediaType, name, body string) string {
	return fmt.Sprintf("Content-Type: %s\nContent-Disposition: attachment; filename=%q\n\n%s", mediaType, name, body)
}

func script(name, line string) string { return leaf(mime.TypeScript, name, "#!/bin/sh\n"+line+"\n") }
func config(text string) string       { return leaf(mime.TypeCloudConfig, "c", "#cloud-config\n"+text+"\n") }

func planned(t *testing.T, p plan.Plan) string {
	t.Helper()
	p.Version = 1
	body, err := p.Boothook()
	if err != nil {
		t.Fatal(err)
	}
	return "#cloud-boothook\n" + string(body)
}

func compare(t interface{ Fatal(...any) }, before, after string) Result {
	a, errA := Read([]byte(before))
	b, errB := Read([]byte(after))
	if errA != nil || errB != nil {
		t.Fatal(errA, errB)
	}
	return Compare(a, b)
}

func TestChanges(t *testing.T) {
	const cc = "#cloud-config\n"
	a, b := script("01-a", "a"), script("02-b", "b")
	jinja := leaf(mime.TypeJinja, "j", "## template: jinja\n#cloud-config\nhostname: {{ v1.region }}\n")
	node := func(pods string) string {
		return archive(leaf(mime.TypeNodeConfig, "n", "---\napiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\nspec: {kubelet: {config: {maxPods: "+pods+"}}}\n"))
	}
	x, y := plan.Step{Name: "x", Run: "x"}, plan.Step{Name: "y", Run: "y"}
	steps := planned(t, plan.Plan{Steps: []plan.Step{x, y}})
	packed := base64.StdEncoding.EncodeToString(mime.Gzip([]byte("hi\n")))
	for name, c := range map[string]struct {
		before, after string
		changes       int
		shows         string
	}{
		"insertion":    {archive(a, b), archive(script("01-n", "n"), script("02-a", "a"), script("03-b", "b")), 1, "+ n: script"},
		"part order":   {archive(a, b), archive(b, a), 0, "Only the bytes"},
		"run order":    {archive(a, b), archive(script("03-a", "a"), b), 1, "was a, b\n      now b, a"},
		"runcmd order": {archive(script("01-z", "z"), config("runcmd: [x]")), archive(script("z", "z"), config("runcmd: [x]")), 1, "now runcmd, z"},
		"rename":       {archive(a), archive(script("c", "a")), 1, "renamed: a -> c"},
		"frequency":    {archive(a), archive(leaf(mime.TypeScriptPerBoot, "a", "#!/bin/sh\na\n")), 1, "type: script -> per-boot script"},
		"launch index": {archive(a), archive("Launch-Index: 1\n" + a), 1, "launch index: none -> 1"},
		"dropped":      {archive(a), "\n" + archive(a), 2, "now ignores it"},
		"garbled":      {"#!/bin/sh\necho 한\n", archive(script("a", "echo 한")), 1, "[non-ascii-part]"},
		"bare script":  {"#!/bin/sh\nb\n", archive(a), 1, "-b\n      +a"},
		"foreign":      {"<powershell>a</powershell>", "<powershell>b</powershell>", 1, "on both sides"},
		"from nothing": {"", cc + "a: 1", 1, "+ a: 1"},
		"spelling":     {cc + "a: yes\nb: [1]", cc + "# note\nb:\n- 0x1\na: true", 0, "Only the bytes"},
		"retyped":      {cc + "a: 1", cc + "a: '1'", 1, `a: 1 -> "1"`},
		"emptied":      {cc + "a: {}", cc + "a: []", 2, "+ a: []"},
		"replaced key": {archive(config("runcmd: [a]")), archive(config("runcmd: [a]"), config("runcmd: [b]")), 1, "runcmd[0]: a -> b"},
		"bad YAML":     {cc + "a: 1", cc + "a:\t1", 2, "cloud-init ignores it"},
		"template":     {archive(jinja, config("hostname: a")), archive(config("hostname: a"), jinja), 1, "that sets hostname"},
		"file encoding": {cc + `write_files: [{path: /a, content: "hi\n", permissions: 0644}]`,
			cc + "write_files: [{path: /a, encoding: gz+b64, permissions: '644', content: " + packed + "}]", 0, "Only the bytes"},
		"decimal mode": {cc + "write_files: [{path: /a, permissions: 0644}]", cc + "write_files: [{path: /a, permissions: 644}]", 1, "0644 -> 01204"},
		"appended":     {cc + "write_files: [{path: /a}, {path: /a, content: x}]", cc + "write_files: [{path: /a}, {path: /a, content: z}]", 1, "[/a #2].content: x -> z"},
		"binary":       {cc + "write_files: [{path: /a, content: !!binary AAE=}]", cc + "write_files: [{path: /a, content: !!binary AAI=}]", 1, "binary content"},
		"node config":  {node("17"), node("110"), 1, "spec.kubelet.config.maxPods: 17 -> 110"},
		"step order":   {steps, planned(t, plan.Plan{Steps: []plan.Step{y, x}}), 1, "now y, x"},
		"edited hook":  {steps, steps + "echo more\n", 1, "+echo more"},
		"controls":     {"#!/bin/sh\n", "#!/bin/sh\necho \x1b[2J\n", 1, `echo \x1b[2J`},
		"many configs": {cc + "a: 1\n", archive(slices.Repeat([]string{config("a: 1")}, maxTrees+1)...), maxTrees, "+ c: cloud-config"},
	} {
		t.Run(name, func(t *testing.T) {
			result := compare(t, c.before, c.after)
			if text := result.Text(false); len(result.Changes) != c.changes || !strings.Contains(text, c.shows) {
				t.Errorf("want %d changes and %q, got:\n%s", c.changes, c.shows, text)
			}
		})
	}
}

func TestSecretsChangeUnseen(t *testing.T) {
	const sh, cc = "#!/bin/sh\n", "#cloud-config\n"
	const key = "-----BEGIN RSA PRIVATE KEY-----\na\nb\nc\nd\nXXX\n-----END RSA PRIVATE KEY-----\n"
	for _, text := range []string{
		sh + "DB_PASSWORD=XXX", sh + "export DB_PASS='XXX'", sh + "mysql -u root -pXXX", sh + "echo root:XXX | chpasswd",
		sh + "echo XXX | passwd --stdin root", sh + "chpasswd <<EOF\nroot:XXX\nEOF", sh + "join --token XXX", sh + "join --token \\\n XXX",
		sh + "curl -u me:XXX https://a", sh + "curl -H 'Authorization: Bearer XXX'", sh + "git clone https://me:XXX@a/b",
		sh + "curl 'https://a/b?X-Amz-Signature=XXX'", sh + "echo AKIAAAAAAAAAAXXX", sh + "aws configure set aws_secret_access_key XXX", sh + key,
		"#include\nhttps://a/b?Signature=XXX", "## template: jinja\n" + cc + "chpasswd:\n  list: |\n    root:XXX\n",
		cc + "password: XXX", cc + "chpasswd: {list: ['root:XXX']}", cc + "users: [{name: a, passwd: XXX}]", cc + "ssh_keys: {rsa_private: XXX}",
		cc + "runcmd: [[app, --password, XXX]]", cc + "runcmd:\n- echo password=XXX: b", cc + "write_files: [{path: /root/.pgpass, content: XXX}]",
		cc + fmt.Sprintf("write_files: [{path: /a, content: %q}]", key), cc + fmt.Sprintf("runcmd: [[echo, %q]]", key),
		planned(t, plan.Plan{Env: map[string]plan.Value{"API_KEY": {Text: "XXX"}}}),
		planned(t, plan.Plan{Signal: plan.Signal{Handle: plan.Value{Text: "https://a.s3.amazonaws.com/b?Signature=XXX"}}}),
	} {
		before, after := strings.ReplaceAll(text, "XXX", "HUNTER2"), strings.ReplaceAll(text, "XXX", "HUNTER3")
		for _, result := range []Result{compare(t, before, after), compare(t, "", after), compare(t, before, "")} {
			if shown := fmt.Sprint(result); result.Outcome != Different || strings.Contains(shown, "HUNTER") {
				t.Errorf("%.200q:\n%s", text, result.Text(false))
			}
		}
	}
}

func numbered(head, format string, n int) string {
	text := []byte(head)
	for i := range n {
		text = fmt.Appendf(text, format, i)
	}
	return string(text)
}

func TestLimitsCountWhatTheyLeaveOut(t *testing.T) {
	keys := compare(t, "", numbered("#cloud-config\n", "k%d: 1\n", maxChanges+5))
	if len(keys.Changes) != maxChanges || keys.Omitted != 5 {
		t.Errorf("%d changes, %d omitted", len(keys.Changes), keys.Omitted)
	}
	lines := compare(t, "", numbered("#!/bin/sh\n", "%d\n", maxDiffLines)).Changes[0].Diff
	if last := lines[len(lines)-1]; last != `\ 2 more lines not shown` {
		t.Errorf("the diff ends in %q", last)
	}
}

func BenchmarkLargest(b *testing.B) {
	const sh, cc = "#!/bin/sh\n", "#cloud-config\n"
	long := strings.Repeat("token a ", 500)
	for name, sides := range map[string][2]string{
		"unlike lines": {numbered(sh, "a%d\n", 500_000), numbered(sh, "b%d\n", 500_000)},
		"like lines":   {sh + strings.Repeat("a\n", 2_000_000), sh + strings.Repeat(strings.Repeat("a\n", 2000)+"b\n", 999)},
		"long lines":   {numbered(sh, long+"a%d\n", 1000), numbered(sh, long+"b%d\n", 1000)},
		"keys":         {numbered(cc, "k%d: 1\n", 40_000), numbered(cc, "k%d: 2\n", 40_000)},
		"big config":   {numbered(cc, "k%d: 1\n", 300_000), numbered(cc, "k%d: 2\n", 300_000)},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				compare(b, sides[0], sides[1])
			}
		})
	}
}
