package userdata_test

import (
	"bytes"
	"testing"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/internal/testkit/oracle"
	"github.com/liftoff/liftoff/mime"
)

func TestUserDataIsRecognisedInAPlatformsArchive(t *testing.T) {
	part := func(mediaType, body string) mime.Part { return mime.Part{Type: mediaType, Body: []byte(body)} }
	var (
		hook    = part(mime.TypeBoothook, "#!/bin/sh\n#liftoff-plan {\"version\":1}\n")
		config  = part(mime.TypeCloudConfig, "#cloud-config\nruncmd: [a]\n")
		script  = part(mime.TypeScript, "#!/bin/sh\nb\n")
		labels  = part(mime.TypeNodeConfig, "spec: {kubelet: {flags: [--node-labels=a=b]}}\n")
		cluster = part(mime.TypeNodeConfig, "spec: {cluster: {apiServerEndpoint: a}}\n")
	)
	fleets := map[string][]mime.Part{
		"whole":           {hook, config, script, labels},
		"no config":       {hook, script, labels},
		"no labels":       {hook, config, script},
		"reordered":       {hook, script, config, labels},
		"another script":  {hook, config, part(mime.TypeScript, "#!/bin/sh\nc\n"), labels},
		"its own cluster": {hook, cluster},
		"another cluster": {hook, part(mime.TypeNodeConfig, "spec: {cluster: {apiServerEndpoint: b}}\n")},
	}
	built := map[string][]byte{}
	for name, parts := range fleets {
		data, err := mime.Write(parts)
		if err != nil {
			t.Fatal(err)
		}
		built[name] = data
	}
	for booted, data := range built {
		for form, served := range map[string][]byte{
			"as built": data, "gzipped": mime.Gzip(data), "with CRLF": bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n")),
			"through EKS": oracle.EKS(t, data), "through Karpenter": oracle.Karpenter(t, data),
		} {
			for wanted := range built {
				if ran := userdata.Identify(served).Ran(userdata.Identify(built[wanted])); ran != (booted == wanted) {
					t.Errorf("%q %s passes for %q: %v", booted, form, wanted, ran)
				}
			}
		}
	}

	wanted := userdata.Identify(built["whole"])
	if (report.UserDataID{}).Ran(wanted) || (report.UserDataID{}).Ran(report.UserDataID{}) {
		t.Error("an older agent's report passes")
	}
	if !(report.UserDataID{UserDataSHA256: "rewritten", PlanSHA256: wanted.PlanSHA256}).Ran(wanted) {
		t.Error("the boothook's own report does not pass")
	}
}

// The digests are from sha256sum. A change would keep new providers from knowing old agents' reports.
func TestIdentifyDoesNotChange(t *testing.T) {
	id := userdata.Identify([]byte("#!/bin/sh\nb\n"))
	if id.UserDataSHA256 != "0a7105ec46b96c4a4adf73800400cde27438a7e44f8718c6163fc6a3748117bb" ||
		id.PartsSHA256 != "6c26b2723d6e43ce992015611394c484de7f9437d6008bf22c85708c1d838ad6" {
		t.Errorf("got %+v", id)
	}
}
