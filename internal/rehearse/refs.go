package rehearse

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"time"

	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// StackName is the stand-in stack's.
const StackName = "rehearsal"

// pseudoParameters are CloudFormation's own refs.
func pseudoParameters() map[string]string {
	return map[string]string{
		"AWS::StackName": StackName,
		"AWS::StackId":   fmt.Sprintf("arn:aws:cloudformation:%s:%s:stack/%s/00000000-0000-0000-0000-000000000000", region, accountID, StackName),
		"AWS::Region":    region,
		"AWS::AccountId": accountID,
		"AWS::Partition": "aws",
		"AWS::URLSuffix": "amazonaws.com",
	}
}

// FillRefs adds to set the refs of a spec that only a stack or a cluster could fill.
func FillRefs(spec []byte, set map[string]string) {
	root, _ := yamlx.Parse(textfile.Clean(spec), yamlx.InFile("")) // Building it reports the faults.
	if root == nil {
		return
	}
	known := pseudoParameters()
	signal, cluster := root.Get("signal"), root.Get("eks").Get("cluster")
	for node, value := range map[*yamlx.Node]string{
		signal.Get("stack"): known["AWS::StackId"], signal.Get("handle"): handleURL,
		cluster.Get("name"): StackName, cluster.Get("endpoint"): "https://cluster.invalid",
		cluster.Get("service_cidr"): "10.100.0.0/16", cluster.Get("certificate_authority"): certificateAuthority(),
	} {
		if ref := node.Get("ref"); ref != nil {
			known[ref.Text] = value
		}
	}
	fill(root, known, set)
}

func fill(node *yamlx.Node, known, set map[string]string) {
	if ref := node.Get("ref"); ref != nil && known[ref.Text] != "" && set[ref.Text] == "" {
		set[ref.Text] = known[ref.Text]
	}
	for _, item := range node.Items {
		fill(item, known, set)
	}
	for _, pair := range node.Pairs {
		fill(pair.Value, known, set)
	}
}

// certificateAuthority is as EKS gives it. Were it to fail, the build would refuse the result.
func certificateAuthority() string {
	public, private, _ := ed25519.GenerateKey(rand.Reader)
	template := &x509.Certificate{IsCA: true, BasicConstraintsValid: true, NotAfter: time.Now().AddDate(1, 0, 0)}
	certificate, _ := x509.CreateCertificate(rand.Reader, template, template, public, private)
	return base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}))
}
