package userdata

import (
	"bytes"

	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/mime"
)

// Identify takes user data as an instance gets it, so not in base64. Agents in old images
// are compared with new providers, so what it gives for the same bytes must never change.
func Identify(data []byte) report.UserDataID {
	if len(data) == 0 {
		return report.UserDataID{}
	}
	id := report.UserDataID{UserDataSHA256: plan.Digest(data)}
	document, err := mime.Read(data)
	if err != nil {
		return id
	}
	var others []byte
	for _, part := range document.Parts {
		// Platforms delete carriage returns, and gain or lose a line end at a boundary.
		body := bytes.TrimSpace(bytes.ReplaceAll(part.Body, []byte("\r"), nil))
		switch digest := plan.Digest(append([]byte(part.Type+"\n"), body...)); {
		case len(body) == 0:
		case namesCluster(part):
			id.ClusterParts = append(id.ClusterParts, digest)
		default:
			others = append(others, digest...)
		}
		if IsPlan(part) && id.PlanSHA256 == "" {
			id.PlanSHA256 = plan.LineDigest(part.Body)
		}
	}
	id.PartsSHA256 = plan.Digest(others)
	return id
}

// namesCluster reports whether the part is of the kind that EKS and Karpenter add.
func namesCluster(part mime.Part) bool {
	if part.Type == mime.TypeNodeConfig {
		return bytes.Contains(part.Body, []byte("apiServerEndpoint"))
	}
	return part.IsScript() && bytes.Contains(part.Body, []byte("/etc/eks/bootstrap.sh"))
}
