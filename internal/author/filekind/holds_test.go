package filekind_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/author/filekind"
)

const (
	script    = "#!/bin/bash\necho hi\n"
	nodeClass = "apiVersion: karpenter.k8s.aws/v1\nkind: EC2NodeClass\nspec:\n  userData: |\n    #!/bin/sh\n"
	archive   = "Content-Type: multipart/mixed; boundary=B\nMIME-Version: 1.0\n\n--B\nContent-Type: "
)

// asSaved gives ASCII text as editors and shells save it.
func asSaved(text string) [][]byte {
	crlf, utf16 := strings.ReplaceAll(text, "\n", "\r\n"), []byte("\xff\xfe")
	for _, c := range []byte(crlf) {
		utf16 = append(utf16, c, 0)
	}
	return [][]byte{[]byte(text), []byte("\ufeff" + text), []byte(crlf), utf16}
}

var holding = map[string]string{
	"base.cfg":              "#cloud-config\npackages: [jq]\n",
	"late.yaml":             "---\n# The web tier.\n#cloud-config\n",
	"slip.yaml":             "# cloud-config\npackages: [jq]\n",
	"node.txt":              archive + "text/x-shellscript\n\n" + script,
	"fetch":                 "#include\nhttps://example.com/a\n",
	"jinja.j2":              "## template: jinja\n#cloud-config\n",
	"UserData":              "",
	"web-user-data.sh":      script,
	"cloud-init/install.sh": script,
	"boot.sh.tftpl":         script,
	"windows.ps1":           "<powershell>\ndir\n</powershell>\n",
	"win-userdata.txt":      "<script>dir</script>\n",
	"launch.yaml":           "version: 1.1\ntasks:\n  - task: executeScript\n",
	"node.toml":             settings,
	"node.yaml":             "apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\n",
	"class.yml":             "apiVersion: v1\nkind: Namespace\n---\n" + nodeClass,
	"cluster.yaml":          "kind: ClusterConfig\napiVersion: eksctl.io/v1alpha5\n",
	"stack.template":        "Resources:\n  A:\n    Type: AWS::EC2::Instance\n    Properties: {UserData: a}\n",
	"plan.json":             `{"format_version":"1.2","values":{"user_data":"a"}}`,
	"web.yaml":              "version: 1\nparts: [a.sh]\nsignl: {}\n",
	"liftoff.yaml":          "broken",
}

var notHolding = map[string]string{
	"scripts/release.sh":     script,
	"userdata/tools/x/a.sh":  script,
	"userdata.py":            "#!/usr/bin/env python3\n",
	"user_data.json":         `{"name": "a"}`,
	"main.c":                 "#include <stdio.h>\n",
	"App.vue":                "<script>\nexport default {}\n</script>\n",
	"page.tpl":               "<script>go()</script>\n",
	"policy.tftpl":           `{"Version": "2012-10-17"}`,
	"mail.eml":               archive + "text/plain\n\nhello\n",
	"README.md":              "# cloud-config\n\n" + nodeClass,
	"notes.txt":              "# cloud-config is a format\n",
	"user-data.yaml.j2":      "#cloud-config\n{% if a %}\n",
	"chart/class.yaml":       nodeClass + "  role: {{ .Values.role }}\n",
	"pool.yaml":              "apiVersion: karpenter.sh/v1\nkind: NodePool\nspec: {nodeClassRef: {group: karpenter.k8s.aws}}\n",
	"bucket.yaml":            "Resources:\n  A: {Type: AWS::S3::Bucket}\n",
	"bucket-plan.json":       `{"format_version":"1.2","values":{}}`,
	"compose.yaml":           "version: '3'\nservices: {}\n",
	"snapcraft.yaml":         "name: a\nversion: '1'\nsummary: b\nbase: core24\nparts: {}\n",
	"amplify.yml":            "version: 1\nfrontend: {}\n",
	"buildspec.yml":          "version: 0.2\nenv: {}\nphases: {}\n",
	".yamllint.yaml":         "extends: default\nrules: {}\n",
	"tool.toml":              "[settings]\ncolour = true\n",
	"photo.png":              "\x89PNG\x00",
	"cloud-init/.keep":       "",
	"cloud-init/meta-data":   "instance-id: a\n",
	"docs/user-data.md":      "# User data\n",
	"templates/_helpers.tpl": "{{- define \"a\" -}}\n",
}

func TestHolds(t *testing.T) {
	for want, files := range map[bool]map[string]string{true: holding, false: notHolding} {
		for name, text := range files {
			for _, data := range asSaved(text) {
				if got := filekind.MayHold(name, data) && filekind.Holds(name, data); got != want {
					t.Errorf("%s as %q: got %t", name, data, got)
				}
			}
		}
	}
}

func TestUnreadKind(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"main.tf", "# cloud-init for the web tier\nlocals {}\n", "Terraform's source"},
		{"KARPENTER.TF", "locals {\n a = <<E\n" + nodeClass + "E\n}\n", "Terraform's source"},
		{"stdin", "resource \"aws_instance\" \"web\" {\n}\n", "Terraform's source"},
		{"plan.txt", "Terraform will perform the following actions:\n", "terraform plan"},
		{"plan.json", `{"@level":"info","@module":"terraform.ui"}`, "terraform plan"},
		{"app.ts", "#!/usr/bin/env node\nimport * as cdk from 'aws-cdk-lib';\n", "CDK app's source"},
		{"app.py", "import aws_cdk as cdk\n", "CDK app's source"},
		{"cdk.json", `{"app": "node app.js"}`, "CDK app's source"},
		{"manifest.json", `{"version": "48.0.0", "artifacts": {"A": {"type": "aws:cloudformation:stack"}}}`, "index of a CDK app"},
		{"ami.pkr.hcl", "variable \"a\" {}\n", "Packer"},
		{"ami.json", "{\n \"builders\": []\n}", "Packer"},
		{"index.ts", "import * as aws from '@pulumi/aws';\n", "Pulumi"},
		{"class.yaml", nodeClass + "  role: {{ .Values.role }}\n", "Helm"},
		{"pool.yaml", "apiVersion: karpenter.sh/v1\nkind: NodePool\n", "Kubernetes"},
		{"config.ign", `{"ignition": {"version": "3.4.0"}}`, "Ignition"},
		{"site.yml", "- hosts: all\n  tasks: []\n", "Ansible"},
		{"Dockerfile", "FROM scratch\n", "Dockerfile"},

		{"install.sh", "#!/bin/sh\nnpm i aws-cdk-lib\ncat >main.tf <<E\nterraform {\n}\nE\n", ""},
		{"web.yaml", "version: 1\nfiles:\n- content: Terraform will perform the following actions\n", ""},
		{"node.yaml", "apiVersion: node.eks.amazon/v1\nkind: NodeConfig\n", ""},
		{"class.yaml", nodeClass + "    docker ps --format '{{ if .ID }}a{{ end }}'\n", ""},
		{"forgot.sh", "cat <<E | kubectl apply -f -\napiVersion: v1\nE\n", ""},
	} {
		for _, data := range asSaved(c.text) {
			if kind, found := filekind.UnreadKind(c.name, data); found != (c.want != "") || !strings.Contains(kind.What, c.want) {
				t.Errorf("%s as %q is %q, want %q", c.name, data, kind.What, c.want)
			}
		}
	}
	if kind, _ := filekind.UnreadKind("out", []byte("PK\x03\x04\x14\x00tfplan")); !strings.Contains(kind.Instead, "show -json") {
		t.Errorf("a binary plan is %+v", kind)
	}
}

func TestTerraformUses(t *testing.T) {
	const source = `resource "aws_instance" "a" {
  user_data = file("${path.module}/a.sh")
  # user_data = file("old.sh")
  user_data_base64 = base64encode(templatefile("../b.yaml", {}))
  user_data = var.script
  user_data_replace_on_change = true
}
resource "local_file" "b" {
  content = file("c.sh")
}
data "cloudinit_config" "c" {
  part {
    content = file("d.yaml")
  }
}
`
	want := []filekind.TerraformUse{{Line: 2, File: "a.sh"}, {Line: 4, File: "../b.yaml", Rendered: true}, {Line: 5}, {Line: 13}}
	for _, data := range asSaved(source) {
		if got := filekind.TerraformUses(data); !slices.Equal(got, want) {
			t.Errorf("got %+v", got)
		}
	}
}

func FuzzHolds(f *testing.F) {
	for _, files := range []map[string]string{holding, notHolding} {
		for name, text := range files {
			f.Add(name, []byte(text))
		}
	}
	f.Fuzz(func(t *testing.T, name string, data []byte) {
		if len(data) <= filekind.Head && filekind.Holds(name, data) && !filekind.MayHold(name, data) {
			t.Error("its head rules out a file that holds user data")
		}
		if kind, found := filekind.UnreadKind(name, data); found && kind.Instead == "" {
			t.Errorf("%s has no hint", kind.What)
		}
		filekind.TerraformUses(data)
	})
}
