package cfntemplate

import (
	"path"
	"strings"

	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// managedServices gives the services that one of AWS's usual policies for instances is about.
// AWS adds actions to these policies, so each is taken to allow all of its services.
func managedServices(name string) []string {
	switch name {
	case "AmazonSSMManagedInstanceCore":
		return []string{"ssm", "ssmmessages", "ec2messages"}
	case "CloudWatchAgentServerPolicy":
		return []string{"cloudwatch", "logs", "xray", "ec2", "ssm"}
	case "AmazonEC2ContainerServiceforEC2Role":
		return []string{"ecs", "ecr", "ec2", "logs"}
	case "AmazonEKSWorkerNodePolicy", "AmazonEKS_CNI_Policy":
		return []string{"eks", "eks-auth", "ec2"}
	case "AmazonEC2ContainerRegistryReadOnly", "AmazonEC2ContainerRegistryPullOnly":
		return []string{"ecr"}
	}
	return nil
}

// managed reads the ARN of a policy that the template does not define.
func (w *rightsReader) managed(role *Resource, value *yamlx.Node) {
	for _, arn := range w.texts(role, value) {
		services := managedServices(path.Base(arn))
		if services == nil || !strings.Contains(arn, ":iam::aws:policy/") {
			w.Unknown = true
			continue
		}
		grant := Grant{Resources: []string{"*"}}
		for _, service := range services {
			grant.Actions = append(grant.Actions, service+":*")
		}
		w.Grants = append(w.Grants, grant)
	}
}
