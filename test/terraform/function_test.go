package terraform

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/testkit/guesttest"
	"github.com/liftoff/liftoff/mime"
)

func TestFunction(t *testing.T) {
	guesttest.Slow(t)
	paths := map[string]string{"terraform": findTool(t, "terraform"), "tofu": findTool(t, "tofu")}
	settings := buildMirror(t)
	text, err := os.ReadFile(settings)
	must(t, err)
	others := fmt.Appendf(nil, "{\n  filesystem_mirror {\n    path = %q\n  }\n", findInstalled(t, "terraform-providers/plugins"))
	must(t, os.WriteFile(settings, bytes.Replace(text, []byte("{\n"), others, 1), 0o644))
	for name, path := range paths {
		for subject, test := range map[string]func(*testing.T, tool){"results": testFunctionResults, "assets": testAssetUpload, "eks": testEKSModule} {
			t.Run(name+"/"+subject, func(t *testing.T) {
				t.Parallel()
				test(t, tool{path, settings})
			})
		}
	}
}

type functionResult struct {
	result
	Policy json.RawMessage `json:"iam_policy_json"`
}

func decodeOutput[T any](m module, name string) (value T) {
	m.t.Helper()
	must(m.t, json.Unmarshal([]byte(m.run(0, "output", "-json", name)), &value))
	return value
}

func testFunctionResults(t *testing.T, tool tool) {
	m := tool.open(t, "testdata/function")
	m.run(0, "apply", "-auto-approve")
	m.run(0, "plan", "-detailed-exitcode")

	spec := []string{"stack/web.yaml", "--base-dir", ".", "--set", "Bucket=assets"}
	want := m.liftoff(append([]string{"build"}, spec...)...)
	var compact bytes.Buffer
	must(t, json.Compact(&compact, m.liftoff(append([]string{"iam"}, spec...)...)))
	results := decodeOutput[map[string]functionResult](m, "results")
	for _, name := range []string{"text", "object", "trees", "data"} {
		results[name].expect(t, name, want)
		var policy string
		if must(t, json.Unmarshal(results[name].Policy, &policy)); policy != compact.String() {
			t.Errorf("%s has the policy %s, where the CLI prints %s", name, policy, &compact)
		}
	}
	if later := results["later"]; later.Size == 0 || string(later.Policy) != "null" {
		t.Errorf("a call that waited for apply, and needs no role, gave %+v", later)
	}
	if hidden := decodeOutput[[]bool](m, "hidden"); len(hidden) == 0 || slices.Contains(hidden, false) {
		t.Errorf("sensitivity is wrong where this is false: %v", hidden)
	}

	// The data source shows that this change is one that would have replaced a fleet.
	plan := m.run(0, "plan", "-no-color", "-var", "tag=new")
	if strings.Contains(plan, "terraform_data.fleet must") || strings.Contains(plan, "terraform_data.fleet will") || !strings.Contains(plan, "terraform_data.deferred_fleet must be replaced") {
		t.Errorf("another attribute should replace only the data source's fleet:\n%s", plan)
	}

	m.write("stack/web.yaml", strings.Replace(m.read("stack/web.yaml"), "own.sh", "own.sh, extra.sh", 1))
	// The plan differs in the name by which a cause would call the script.
	longer := bytes.Replace(m.liftoff(append([]string{"build"}, spec...)...), []byte(`"extra.sh"`), []byte(`"part[0]/extra.sh"`), 1)
	if !bytes.Equal(results["longer"].Base64, longer) {
		t.Errorf("a part beside the spec gives\n%s\nand one within it\n%s", results["longer"].Base64, longer)
	}
	m.write("shared.sh", m.read("shared.sh")+"echo more\n")
	if plan := m.run(0, "plan", "-no-color"); !strings.Contains(plan, "terraform_data.fleet must be replaced") {
		t.Errorf("a changed script should replace the fleet:\n%s", plan)
	}

	m.write("mistake.tf", `output "mistake" { value = provider::liftoff::build({ version = 1, steps = [{ name = "a", run = "b", retrys = 1 }] }) }`)
	found := diagnosticsIn(t, m.run(1, "plan", "-json"))
	if len(found) != 1 || !strings.Contains(found[0].Detail, "spec.steps[0].retrys: liftoff error") || !strings.Contains(found[0].Detail, `"retries"`) {
		t.Errorf("want the misspelt key's place and a hint, got %q", found)
	}
}

// offlineAWS keeps the AWS provider from asking who it is. The module's environment gives it the stand-in's address.
const offlineAWS = `provider "aws" {
  region                      = "us-east-1"
  access_key                  = "test"
  secret_key                  = "test"
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_requesting_account_id  = true
  s3_use_path_style           = true
}
`

func testAssetUpload(t *testing.T, tool tool) {
	m := tool.open(t, "testdata/assets")
	m.write("aws.tf", offlineAWS)
	store := startMoto(t).String()
	m.env = append(m.env, "AWS_ENDPOINT_URL="+store)
	askS3(t, http.MethodPut, store+"/artifacts")
	m.run(0, "apply", "-auto-approve")

	decodeOutput[map[string]result](m, "results")["web"].expect(t, "the stub", m.liftoff("build", "web.yaml", "--assets-dir", "objects"))
	objects, err := os.ReadDir(filepath.Join(m.dir, "objects"))
	if err != nil || len(objects) != 3 {
		t.Fatalf("want a script, a folder and the plan, got %v, %v", objects, err)
	}
	for _, object := range objects {
		if got := askS3(t, http.MethodGet, store+"/artifacts/web/"+object.Name()); string(got) != m.read("objects/"+object.Name()) {
			t.Errorf("the bucket has %q as %s", got, object.Name())
		}
	}
}

// askS3 asks moto, which reads the service from the signature and checks none.
func askS3(t *testing.T, method, url string) []byte {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, nil)
	must(t, err)
	request.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=test/20260101/us-east-1/s3/aws4_request, SignedHeaders=host, Signature=0")
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("%s %s: %s, %v\n%s", method, url, response.Status, err, body)
	}
	return body
}

func testEKSModule(t *testing.T, tool tool) {
	example := module{t: t, dir: t.TempDir()}
	must(t, os.CopyFS(example.dir, os.DirFS(repo+"/examples/terraform-eks")))
	must(t, os.CopyFS(filepath.Join(example.dir, "eks"), os.DirFS("testdata/eks-module")))
	example.write("main.tf", strings.NewReplacer(
		`"terraform-aws-modules/eks/aws"`, `"./eks"`, `version = "~> 21.0"`, "", `"hashicorp/aws"`, `"registry.terraform.io/hashicorp/aws"`,
	).Replace(example.read("main.tf")))
	example.write("tune.sh", example.read("tune.sh")+"echo café\n") // The module's archive encodes nothing.
	example.write("test.tf", offlineAWS+`output "both" { value = [local.node.rendered, module.eks.user_data] }`)
	example.write("terraform.tfvars", fmt.Sprintf("vpc_id = \"vpc-1\"\nsubnet_ids = []\nreports_bucket = \"reports\"\nagent = { url = \"s3://tools/liftoff\", sha256 = %q }\n", strings.Repeat("a", 64)))

	m := tool.open(t, example.dir)
	log := m.run(0, "plan", "-no-color", "-out=plan")
	if strings.Contains(log, "Warning") || !strings.Contains(log, "ssm:GetParameter") {
		t.Errorf("the plan should show the policy, and warn of nothing:\n%s", log)
	}
	var plan struct {
		Outputs map[string]struct{ After [2]string } `json:"output_changes"`
	}
	must(t, json.Unmarshal([]byte(m.run(0, "show", "-json", "plan")), &plan))
	var meanings [2][]string
	for i, archive := range plan.Outputs["both"].After {
		document, err := mime.Read([]byte(archive))
		must(t, err)
		for _, part := range document.Parts {
			meanings[i] = append(meanings[i], fmt.Sprintf("%s %t %s", part.Type, part.Dropped, part.Body))
		}
	}
	if len(meanings[0]) < 3 || !slices.Equal(meanings[0], meanings[1]) {
		t.Errorf("liftoff built\n%q\nand the module's archive has\n%q", meanings[0], meanings[1])
	}
}
