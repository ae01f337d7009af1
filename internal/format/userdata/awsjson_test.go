package userdata

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

func TestEachReplyGivesItsUserData(t *testing.T) {
	replies := rapid.SampledFrom([]string{
		`{"InstanceId": "i-1", "UserData": {"Value": %q}}`,
		`{"LaunchTemplateVersions": [{"VersionNumber": 3, "LaunchTemplateData": {"ImageId": "ami-1", "UserData": %q}}]}`,
		`{"LaunchTemplateData": {"UserData": %q}}`,
		`{"LaunchConfigurations": [{"UserData": %q}]}`,
		"%q\r\n",
	})
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOfN(rapid.Byte(), 1, 50).Draw(t, "user data")
		file := fmt.Appendf(nil, replies.Draw(t, "reply"), base64.StdEncoding.EncodeToString(want))
		if rapid.Bool().Draw(t, "from PowerShell") {
			file, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(file)
		}
		if got, wrapped, err := FromAWSJSON(file); !bytes.Equal(got, want) || !wrapped || err != nil {
			t.Fatalf("got %q, %v, %v", got, wrapped, err)
		}
	})
}

func TestOtherFiles(t *testing.T) {
	for file, cause := range map[string]string{
		`{"version": 1, "parts": []}`:           "",
		"#!/bin/sh":                             "",
		`{"InstanceId": "i-1", "UserData": {}}`: "no user data",
		`{"LaunchTemplateVersions": []}`:        "no user data",
		`{"LaunchTemplateVersions": [{}, {}]}`:  "2 versions",
		`"#!/bin/sh"`:                           "not base64",
	} {
		if _, wrapped, err := FromAWSJSON([]byte(file)); wrapped != (cause != "") || wrapped && !strings.Contains(fmt.Sprint(err), cause) {
			t.Errorf("%s: %v, %v", file, wrapped, err)
		}
	}
}

func FuzzUserData(f *testing.F) {
	f.Add([]byte(`{"UserData": {"Value": "IyE="}}`))
	f.Fuzz(func(t *testing.T, file []byte) {
		if userData, wrapped, err := FromAWSJSON(file); (!wrapped || err != nil) && userData != nil {
			t.Errorf("got %q with %v, %v", userData, wrapped, err)
		}
	})
}
