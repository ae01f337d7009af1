package importer_test

import (
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/author/importer"
)

func TestSignalsAllStayIfOneMust(t *testing.T) {
	const script = `#!/bin/bash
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
