package compose_test

import (
	"strings"
	"testing"

	"github.com/liftoff/liftoff/compose"
)

func TestCredentialsForOneRegistryAreNotBlended(t *testing.T) {
	const entry = "[[settings.container-registry.credentials]]\nregistry = \"docker.io\"\n"
	got, findings := compose.Files([]compose.File{
		{Name: "a.toml", Data: []byte(entry + "username = \"old\"\npassword = \"old\"\n")},
		{Name: "b.toml", Data: []byte(entry + "auth = \"bmV3Om5ldw==\"\n")},
	}, compose.Options{})
	if !strings.Contains(string(got), `[{auth = "bmV3Om5ldw==", registry = "docker.io"}]`) || !strings.Contains(findings.String(), "credentials[0] overrides") {
		t.Errorf("want the later entry alone and a warning, got %v\n%s", findings, got)
	}
}
