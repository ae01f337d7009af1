package rehearse

import (
	"encoding/json"
	"io"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/liftoff/liftoff/internal/author/assembly"
	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/s3url"
)

func published() *Published {
	var p Published
	p.Add(fstest.MapFS{"asset.a": {Data: []byte("a")}}, assembly.Template{Account: "111122223333", Region: "eu-west-1", Assets: []assembly.Asset{
		{Bucket: "assets-${AWS::AccountId}-${AWS::Region}", Key: "a", Path: "asset.a"},
		{Bucket: "assets", Key: "b", Path: "asset.b"},
	}})
	return &p
}

func TestPublishedObjects(t *testing.T) {
	r := &Rehearsal{config: Config{Published: published()}}
	object, err := r.openObject(s3url.Object{Bucket: "assets-123456789012-us-east-1", Key: "a"})
	if err != nil {
		t.Fatal(err)
	}
	if data, _ := io.ReadAll(object); string(data) != "a" || len(r.missingObjects()) > 0 {
		t.Errorf("got %q, with the notes %q", data, r.missingObjects())
	}
	for _, key := range []string{"a", "b", "b"} {
		if _, err := r.openObject(s3url.Object{Bucket: "assets", Key: key}); err == nil {
			t.Errorf("%s was served", key)
		}
	}
	if notes := r.missingObjects(); len(notes) != 1 || !strings.Contains(notes[0], "asset.b") {
		t.Errorf("the notes are %q", notes)
	}
}

func TestGrantsForTheStacksOwnAccountHold(t *testing.T) {
	r := &Rehearsal{plan: plan.Plan{Version: 1}, config: Config{Published: published(), Template: &Template{Rights: &cfntemplate.Rights{Grants: []cfntemplate.Grant{{
		Actions:   []string{"logs:PutLogEvents"},
		Resources: []string{"arn:aws:logs:eu-west-1:111122223333:log-group:own", "arn:aws:logs:eu-west-2:111122223333:log-group:elsewhere"},
	}}}}}}
	for group, want := range map[string]bool{"own": true, "elsewhere": false} {
		if got := r.role().Allows("logs:PutLogEvents", ownARN("logs", "log-group:"+group)); got != want {
			t.Errorf("%s is allowed: %t", group, got)
		}
	}
}

func TestAnAppForAnotherArchitectureGetsThisAgent(t *testing.T) {
	r := &Rehearsal{plan: plan.Plan{Version: 1}, config: Config{Published: published()}}
	other := map[string]string{"amd64": "arm64", "arm64": "amd64"}[runtime.GOARCH]
	if err := json.Unmarshal([]byte(`{"`+other+`": {"url": "s3://assets/agent"}}`), &r.plan.Agent); err != nil || r.plan.Agent == (plan.Agent{}) {
		t.Fatalf("the agent is %v (%v)", r.plan.Agent, err)
	}
	if err := r.adaptDownload(); err != nil || r.download.wanted || len(r.notes) != 1 {
		t.Errorf("a download is wanted: %t, with the notes %q (%v)", r.download.wanted, r.notes, err)
	}
}
