package filekind

import (
	"bytes"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/base/textfile"
)

// Unread is a kind of file that people take for an input, and that liftoff does not read.
type Unread struct {
	// What follows "this is", and Instead says what to give in its place.
	What, Instead string
}

const planAsJSON = "give the plan as JSON: terraform plan -out tfplan && terraform show -json tfplan > plan.json"

var (
	programEndings = []string{".ts", ".mts", ".js", ".mjs", ".cjs", ".py", ".java", ".kt", ".go", ".cs"}
	cdkLibrary     = lazyregexp.New(`aws-cdk-lib|@aws-cdk/|\baws_cdk\b|software\.amazon\.awscdk|Amazon\.CDK|aws/aws-cdk-go`)
	cdkSource      = Unread{"a CDK app's source", "run cdk synth, and give lint the folder cdk.out"}
	helmAction     = lazyregexp.New(`\{\{-?\s*(?:\.Values|\.Release|\$\.Values|include |toYaml |if |range |with )`)
	helmTemplate   = Unread{"a Helm template", "give what it renders to: helm template CHART | liftoff lint -"}
)

// unread is tried in order. A file is of a kind if its name has one of the endings, or its text matches.
var unread = []struct {
	Unread

	endings []string
	text    func() *regexp.Regexp
}{
	{
		Unread{"a Packer template", "give the file that its user_data_file names"},
		[]string{".pkr.hcl", ".pkr.json"},
		lazyregexp.New(`(?m)^source "amazon-|\A\s*\{(?s:.*)"builders"\s*:\s*\[`),
	},
	{
		Unread{"Terraform's source", planAsJSON},
		[]string{".tf", ".tofu", ".tf.json", ".tfvars", "terragrunt.hcl"},
		lazyregexp.New(`(?m)^(?:(?:resource|data) "\w+" "[\w-]+"|module "[\w-]+"|terraform) \{`),
	},
	{
		Unread{"what terraform plan prints", planAsJSON},
		nil,
		lazyregexp.New(`(?:Terraform|OpenTofu) will perform the following actions|"@module":\s*"(?:terraform|tofu)\.ui"`),
	},
	{cdkSource, []string{"/cdk.json"}, nil},
	{
		Unread{"an index of a CDK app's output", "give lint the folder that it is in"},
		nil,
		lazyregexp.New(`\A\s*\{(?s:.*)(?:"type"\s*:\s*"(?:aws:cloudformation:stack|cdk:cloud-assembly)"|"version"\s*:\s*"tree-0)`),
	},
	{Unread{"a Dockerfile", "give the user data of the instance that runs the container"}, []string{"/dockerfile", "/containerfile"}, nil},
	{
		Unread{"an Ignition or Butane config", "check it with ignition-validate or butane --strict"},
		nil,
		lazyregexp.New(`\A\s*\{\s*"ignition"\s*:|(?m)^variant: *(?:fcos|flatcar|openshift)\b`),
	},
	{
		Unread{"an Ansible playbook", "give the file that its user_data is read from"},
		nil,
		lazyregexp.New(`(?m)^(?:- |  )hosts: .*\n(?s:.*)^  (?:tasks|roles):`),
	},
}

var kubernetesObject = lazyregexp.New(`\A(?:\s*(?:#.*|---)\n)*\s*(?:kind: .*\n)?apiVersion: *\S`)

// UnreadKind names a file that is of no use as it stands. Unlike [Of], it also goes by the file's name.
func UnreadKind(name string, data []byte) (kind Unread, found bool) {
	name, text := "/"+strings.ToLower(filepath.ToSlash(name)), textfile.Clean(data)
	for _, u := range unread {
		if hasEnding(name, u.endings...) && (!hasEnding(name, ".json") || Of(data) != Template) {
			return u.Unread, true
		}
	}
	switch isProgram := hasEnding(name, programEndings...); {
	case bytes.HasPrefix(data, []byte("PK\x03\x04")) && bytes.Contains(data, []byte("tfplan")):
		return Unread{"a binary Terraform plan", "give it as JSON: terraform show -json PLAN > plan.json"}, true
	case isProgram && cdkLibrary().Match(text): // An app's entry point has a #! line.
		return cdkSource, true
	case marked().Match(text):
		return Unread{}, false
	case isProgram && bytes.Contains(text, []byte("pulumi")):
		return Unread{"a Pulumi program", "give the file that its userData is read from"}, true
	}
	// A file of a kind that is read may quote any other.
	switch read := Of(data); {
	case read == Manifests && isHelm(text):
		return helmTemplate, true
	case read != UserData && read != Spec, read == Spec && isSurelySpec(text):
		return Unread{}, false
	}
	for _, u := range unread {
		if u.text != nil && u.text().Match(text) {
			return u.Unread, true
		}
	}
	if kubernetesObject().Match(text) && !bytes.Contains(bytes.ToLower(text), []byte("nodeconfig")) && !bytes.Contains(text, []byte("node.eks.aws")) {
		return Unread{"a Kubernetes manifest with no user data", "give the manifest that has your EC2NodeClass"}, true
	}
	return Unread{}, false
}

func isHelm(text []byte) bool {
	return helmAction().Match(text) && (bytes.Contains(text, []byte(".Values")) || bytes.Contains(text, []byte(".Release")))
}

func hasEnding(name string, endings ...string) bool {
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(name, ending) })
}
