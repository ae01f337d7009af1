package filekind_test

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/author/filekind"
	"github.com/liftoff/liftoff/mime"
)

const settings = "[settings.kubernetes]\nmax-pods = 20\n"

var examples = map[filekind.Kind][]string{
	filekind.UserData: {
		"", "echo hi\n", "#!/bin/sh\ncat <<E\nResources:\nversion: 1\nE\n", "\n#Cloud-Config\nversion: 1\n", "ssh_authorized_keys: []\n", "name: web\n",
		"Content-Type: text/cloud-config\n\nversion: 1\n",
	},
	filekind.Windows:       {"<powershell>\nversion: 1\nResources:\n</powershell>\n", "\n<SCRIPT>dir</SCRIPT>\n"},
	filekind.Bottlerocket:  {settings, "settings.motd = '''\nResources:\nversion: 1\n'''\n"},
	filekind.Template:      {"Resources:\n  A: {}\n", "version: 1\nResources:\n", `{"Resources": {`},
	filekind.AWSReply:      {`{"InstanceId": "i-1", "UserData": {"Value": "IyEK"}}`, `"IyEK"`, `{"LaunchTemplateVersions": []}`},
	filekind.TerraformJSON: {`{"format_version": "1.0"}`, `{"version": 4, "terraform_version": "1.9.0", "outputs": {"a": {"Resources": {}}}}`},
	filekind.Manifests:     {nodeClass, "kind: List\nitems:\n- apiVersion: karpenter.k8s.aws/v1\n", `{"kind": "ClusterConfig", "apiVersion": "eksctl.io/v1alpha5"}`},
	filekind.Spec:          {"version: 1\n", "# web\nverison: 1\n", `{"version": 1}`, "parts:\n- content: |\n    MIME-Version: 1.0\n    Resources:\n"}, //nolint:misspell // The slip is the case.
}

func TestOf(t *testing.T) {
	for want, texts := range examples {
		for _, text := range texts {
			utf16 := []byte("\xff\xfe")
			for _, c := range []byte(text) {
				utf16 = append(utf16, c, 0)
			}
			for _, saved := range []string{text, "\ufeff" + text, strings.ReplaceAll(text, "\n", "\r\n"), string(utf16)} {
				if got := filekind.Of([]byte(saved)); got != want {
					t.Errorf("%q is %s, want %s", saved, got, want)
				}
			}
		}
	}
}

func TestEncodedSettings(t *testing.T) {
	zipped := mime.Gzip([]byte(settings))
	for _, data := range [][]byte{zipped, base64.StdEncoding.AppendEncode(nil, zipped), base64.StdEncoding.AppendEncode(nil, []byte(settings))} {
		if got := filekind.Of(data); got != filekind.Bottlerocket {
			t.Errorf("%q is %s", data, got)
		}
	}
}

func FuzzOf(f *testing.F) {
	for _, texts := range examples {
		for _, text := range texts {
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		filekind.Of([]byte(text))
		if got := filekind.Of([]byte("#!/bin/sh\n" + text)); got != filekind.UserData {
			t.Errorf("a script that quotes %q is %s", text, got)
		}
	})
}
