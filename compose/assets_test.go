package compose_test

import (
	"strings"
	"testing"

	"github.com/liftoff/liftoff/compose"
)

func TestAssetsAreRefusedWhereNothingStoresThem(t *testing.T) {
	file := compose.File{Name: "web.yaml", Data: []byte("version: 1\nassets: s3://artifacts/boot\n")}
	userData, findings := compose.Spec(file, nil, compose.Options{})
	if err := findings.Err(); userData != nil || err == nil || !strings.Contains(err.Error(), "upload the assets") {
		t.Errorf("got %q, %v", userData, err)
	}
}
