package cfnvalue_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"maps"
	"reflect"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/author/nodeconfig"
	"github.com/liftoff/liftoff/internal/format/partenc"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
	"github.com/liftoff/liftoff/internal/testkit/oracle"
)

const publicKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"

func TestCloudInitReadsCompressedPartsAndKeys(t *testing.T) {
	large := filler(300, true)
	p := project{
		"parts: [z.sh, korean.sh, {file: hook.sh, type: boothook}, config.yaml, template, dynamic.sh, small.sh]\n" +
			"files: [{source: korean.sh, path: /etc/a}]\nssh_authorized_keys: [" + publicKey + ", {ref: Key}, {ref: Other}]\n",
		map[string]string{
			"z.sh": large + `printf '\u00e9\n'`, "korean.sh": large + "echo 한글 é\n", "hook.sh": large, "small.sh": "#!/bin/sh\necho \"${HOME}\"\n",
			"config.yaml": "#cloud-config\nfinal_message: 한글 " + strings.Repeat("word ", 4000) + "\n",
			"template":    "## template: jinja\n" + large + "echo {{ 1 + 1 }}\n",
			"dynamic.sh":  "#!/bin/sh\necho '{{resolve:ssm:a}}'\n",
		},
	}
	stack := values{"Key": `command="echo \"a: b\" # '${c}'" ` + publicKey + " 한글 é\n", "Other": publicKey + " other"}
	deployed := stack.deploy(t, p.deferred(t))
	if count := bytes.Count(deployed, []byte("application/x-gzip")); count != 6 {
		t.Fatalf("%d parts are compressed:\n%s", count, deployed)
	}
	read(t, deployed)
	guesttest.EachImage(t, func(t *testing.T, image container.Image) {
		results := oracle.CloudInit(t, image, deployed, p.raw(t, stack))
		got, want := results[0], results[1]
		got.Scripts["02-korean.sh"], _ = partenc.Unwrap(got.Scripts["02-korean.sh"])
		if len(want.Scripts) != 5 || len(want.Boothooks) != 1 || !strings.Contains(want.Config, "other") || !reflect.DeepEqual(got, want) {
			t.Errorf(" got %.300q\nwant %.300q", got, want)
		}
	})
}

const node = `eks:
  cluster: {name: {ref: Cluster}, endpoint: {ref: Cluster.Endpoint}, certificate_authority: {ref: Cluster.Authority}, service_cidr: {ref: Range}}
  labels: {a: {ref: Tier}, b: web, c: {ref: Cluster}}
  taints: [{key: a, value: {ref: Tier}, effect: NoSchedule}]
  proxy: {https: {ref: Proxy}, no_proxy: [.internal, {ref: Host}]}
`

func nodeValues() values {
	return values{
		"Cluster": "123", "Cluster.Endpoint": "https://api.example", "Range": "10.100.0.0/16", "Tier": "true",
		"Cluster.Authority": base64.StdEncoding.EncodeToString([]byte("-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n")),
		"Proxy":             "http://a:b%22$'@proxy.internal:3128", "Host": "*.example",
	}
}

func TestNodeadmReadsEveryRef(t *testing.T) {
	stack := nodeValues()
	maps.Copy(stack, values{"Flag": `--a="b: c" # '한글' \ ${d}`, "Host": "é\n\"", "Outpost": "1e3"})
	spec := strings.Replace(node, "cluster: {", "cluster: {outpost_id: {ref: Outpost}, ", 1) + "  kubelet: {flags: [{ref: Flag}]}\nparts: [large.sh]\n"
	for target, lines := range map[string]int{"target: eks-self-managed\n": 300, "target: eks-managed\n": 1} {
		p := project{target + spec, map[string]string{"large.sh": filler(lines, true)}}
		deployed := stack.deploy(t, p.deferred(t))
		got, err := oracle.Nodeadm(t, deployed)
		p.files["large.sh"] = filler(1, true) // Dump takes no gzip.
		want, _ := oracle.Nodeadm(t, p.raw(t, stack))
		if err != nil || !json.Valid(want) || !bytes.Equal(got, want) {
			t.Errorf("%s%v\n got %s\nwant %s", target, err, got, want)
		}
		if _, findings := nodeconfig.Parse(read(t, deployed)[0].Body, yamlx.InFile("")); findings.HasErrors() {
			t.Errorf("%s%s", target, findings)
		}
	}
}

func TestBottlerocketTakesValidValuesAsTheyAre(t *testing.T) {
	p := project{signals + node + "  family: bottlerocket\n  kubelet: {config: {clusterDNS: [10.100.0.10]}}\n", nil}
	stack := nodeValues()
	stack["AWS::StackId"] = stackID
	if got, want := stack.deploy(t, p.deferred(t)), p.raw(t, stack); !bytes.Equal(got, want) {
		t.Errorf(" got %s\nwant %s", got, want)
	}
}
