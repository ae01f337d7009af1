package initmeta_test

import (
	"slices"
	"testing"

	"github.com/liftoff/liftoff/internal/format/initmeta"
)

func TestSecrets(t *testing.T) {
	root, findings := initmeta.ParseJSON("", []byte(`{
		"App": {"ApiTokens": ["in-a-list"], "PinSecret": 123456, "TokenTTL": "60", "UseToken": true, "Secret": null},
		"AWS::CloudFormation::Authentication": {"a": {"type": "basic", "username": "someone", "password": "pw"}},
		"AWS::CloudFormation::Init": {"configSets": {"secrets": ["install"]}, "install": {
			"packages": {"yum": {"passwd": "0.80"}},
			"sources": {"/etc/secrets": "/tmp/a.tgz"},
			"files": {
				"/root/.ssh/id_rsa": {"content": "a-key", "owner": "root"},
				"/etc/secrets.env": {"content": "# Command failed\nA = 'two words'\nb: in-yaml\n"},
				"/usr/bin/get-token": {"content": "#!/bin/sh\necho failed"},
				"/etc/app.json": {"content": {"password": "sésame"}}},
			"commands": {"set_password": {"command": "true;", "env": {"DB_PASSWORD": "in-env", "TOKEN_FILE": "/run/t"}}}}}}`))
	want := []string{"in-a-list", "123456", "pw", "a-key", "words", "two words", "in-yaml", "sésame", `s\u00e9same`, "in-env"}
	if got := initmeta.Secrets(root); !slices.Equal(got, want) {
		t.Errorf("got %q and %v, want %q", got, findings, want)
	}
}
