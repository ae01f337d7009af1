package rehearse

import (
	"cmp"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"strings"
	"time"

	"github.com/liftoff/liftoff/internal/author/spec"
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
		"AWS::Partition": partition,
		"AWS::URLSuffix": "amazonaws.com",
	}
}

// FillRefs adds to set the refs of a spec that only a stack or a cluster could fill.
func FillRefs(refs []spec.Ref, set map[string]string) {
	byName := pseudoParameters()
	byKind := map[spec.Kind]string{
		spec.Stack: byName["AWS::StackId"], spec.Handle: handleURL, spec.ClusterName: StackName,
		spec.TargetGroup:     fmt.Sprintf("arn:aws:elasticloadbalancing:%s:%s:targetgroup/%s/0000000000000000", region, accountID, StackName),
		spec.ClusterEndpoint: "https://cluster.invalid", spec.ServiceCIDR: "10.100.0.0/16", spec.ClusterCA: certificateAuthority(),
	}
	for _, ref := range refs {
		byName[ref.Name] = cmp.Or(byKind[ref.Kind], byName[ref.Name])
		if strings.HasSuffix(ref.Path, ".target_group") {
			byName[ref.Name] = cmp.Or(byName[ref.Name], targetGroupARN(StackName))
		}
	}
	for _, ref := range refs {
		if value := cmp.Or(set[ref.Name], byName[ref.Name]); value != "" {
			set[ref.Name] = value
		}
	}
}

// certificateAuthority is as EKS gives it. Were it to fail, the build would refuse the result.
func certificateAuthority() string {
	public, private, _ := ed25519.GenerateKey(rand.Reader)
	template := &x509.Certificate{IsCA: true, BasicConstraintsValid: true, NotAfter: time.Now().AddDate(1, 0, 0)}
	certificate, _ := x509.CreateCertificate(rand.Reader, template, template, public, private)
	return base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}))
}
