package importer_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/author/importer"
)

func TestSignalsAllStayIfOneMust(t *testing.T) {
	const script = `#!/bin/bash
pip3 install aws-cfn-bootstrap
(work || cfn-signal -e 1 --stack shop --resource Web)
cfn-signal -e 0 --stack shop --resource Web
`
	result, err := importer.Import("user-data.sh", []byte(script), importer.Options{})
	if err != nil || len(result.Files) != 2 {
		t.Fatal(result, err)
	}
	if got := string(result.Files[0].Data); got != script {
		t.Errorf("the script became\n%s", got)
	}
	if spec := string(result.Files[1].Data); strings.Contains(spec, "\nsignal:") {
		t.Errorf("the agent signals too:\n%s", spec)
	}
}

// importUserData takes the user data of an instance, in a template whose parameter Files is a wildcard.
func importUserData(t *testing.T, text string) importer.Result {
	t.Helper()
	template := `Parameters:
  Files: {Type: String, Default: "/tmp/*.rpm"}
Resources:
  Web:
    Type: AWS::EC2::Instance
    Properties:
      UserData:
        Fn::Base64: !Sub ` + strconv.Quote(text)
	result, err := importer.Import("site.yaml", []byte(template), importer.Options{})
	if err != nil || len(result.Files) == 0 {
		t.Fatal(result, err)
	}
	return result
}

func TestAWildcardStillExpands(t *testing.T) {
	if got := string(importUserData(t, "#!/bin/bash\nrm ${Files}\n").Files[0].Data); !strings.HasSuffix(got, "rm ${FILES}\n") {
		t.Errorf("the script became\n%s", got)
	}
}

func TestWritesToOnePathKeepTheirOrder(t *testing.T) {
	result := importUserData(t, `#cloud-config
write_files:
  - {path: /etc/app.conf, content: "first ${Files}"}
  - {path: /etc/app.conf, content: second, append: true}
`)
	got := string(result.Files[0].Data)
	if _, rest, _ := strings.Cut(got, "first"); !strings.Contains(rest, "second") || len(result.Findings) != 1 {
		t.Errorf("the config became\n%s\nwith %v", got, result.Findings)
	}
}
