package buildresult

import (
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/author/build"
	"github.com/liftoff/liftoff/internal/author/spec"
)

func TestReadRequest(t *testing.T) {
	if _, err := ReadRequest([]byte("\ufeff\r\n{\"version\": 1, \"refs\": {\"A\": [{\"ref\": \"A\"}]}}")); err != nil {
		t.Error(err)
	}
	for fields, want := range map[string]string{
		`"version": 2, "newer": 1`:                  "it has version 2",
		`"version": 1, "part": []`:                  `unknown field "part"`,
		`"version": 1, "timeout": "5"`:              "not a length of time",
		`"version": 1, "secrets": {"A": {}}`:        "secrets.A must have one",
		`"version": 1, "parts": [{}]`:               "parts[0] has no name",
		`"version": 1, "launcher": {"id": "a"}`:     "launcher needs",
		`"version": 1, "agents": ["x86"]`:           `not "x86"`,
		`"version": 1, "agents": ["arm64"]`:         "agents needs assets",
		`"version": 1, "assets": [{"ref": "a}"}]`:   "assets: the ref",
		`"version": 1, "assets": [{"function": 1}]`: "either text or a ref",

		`"version": 1, "refs": {"A": [{"text": "x"}], "B": [{"ref": "A"}]}`: "refs.B: the ref \"A\" is left open",
	} {
		if _, err := ReadRequest([]byte("{" + fields + "}")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", fields, err, want)
		}
	}
}

func FuzzRequest(f *testing.F) {
	f.Add(`{"version":1,"refs":{"A":[{"ref":"T"}]},"parts":[{"name":"p","commands":true,"content":[{"text":"#!/bin/sh\necho "},{"ref":"T"}]}]}`)
	f.Add(`{"version":1,"launcher":{"id":"G","resource":{"Type":"AWS::EC2::Instance","CreationPolicy":[]}},"assets":[{"text":"s3://b"}],"agents":["amd64"]}`)
	loaded := spec.Load("web.yaml", []byte("version: 1\nenv: {A: {ref: A}}"))
	f.Fuzz(func(t *testing.T, text string) {
		request, err := ReadRequest([]byte(text))
		if err != nil {
			return
		}
		result, _, err := Make(Job{
			Request: request, Agent: func(string) ([]byte, error) { return nil, nil },
			Build: func(o build.Options) (build.Result, error) { return build.Spec(loaded, nil, o, build.Defer), nil },
		})
		if err != nil || result.Findings.HasErrors() != (len(result.UserData) == 0) {
			t.Fatal(result, err)
		}
	})
}
