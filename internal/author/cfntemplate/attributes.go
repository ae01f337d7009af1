package cfntemplate

import (
	"slices"
	"strings"
)

// attributes has what Fn::GetAtt takes for the types that user data most often refers to.
// NAME.* stands for anything below NAME. A last "…" says that the type also gives
// many of its properties, which are not listed.
var attributes = map[string]string{
	"AWS::DynamoDB::Table":                      "Arn StreamArn",
	"AWS::EC2::EIP":                             "AllocationId PublicIp",
	"AWS::EC2::SecurityGroup":                   "GroupId Id VpcId …",
	"AWS::EC2::Subnet":                          "AvailabilityZone AvailabilityZoneId BlockPublicAccessStates.* CidrBlock Ipv6CidrBlocks NetworkAclAssociationId OutpostArn SubnetId VpcId …",
	"AWS::EC2::VPC":                             "CidrBlock CidrBlockAssociations DefaultNetworkAcl DefaultSecurityGroup Ipv6CidrBlocks VpcId …",
	"AWS::EC2::Volume":                          "VolumeId",
	"AWS::ECR::Repository":                      "Arn RepositoryUri",
	"AWS::ECS::Cluster":                         "Arn",
	"AWS::EFS::FileSystem":                      "Arn FileSystemId ReplicationConfiguration.*",
	"AWS::EKS::Cluster":                         "Arn CertificateAuthorityData ClusterSecurityGroupId EncryptionConfigKeyArn Endpoint Id KubernetesNetworkConfig.* OpenIdConnectIssuerUrl",
	"AWS::ElasticLoadBalancingV2::LoadBalancer": "CanonicalHostedZoneID DNSName LoadBalancerArn LoadBalancerFullName LoadBalancerName SecurityGroups …",
	"AWS::ElasticLoadBalancingV2::TargetGroup":  "LoadBalancerArns TargetGroupArn TargetGroupFullName TargetGroupName",
	"AWS::IAM::InstanceProfile":                 "Arn",
	"AWS::IAM::Role":                            "Arn RoleId",
	"AWS::KMS::Key":                             "Arn KeyId",
	"AWS::Lambda::Function":                     "Arn SnapStartResponse.*",
	"AWS::Logs::LogGroup":                       "Arn",
	"AWS::RDS::DBCluster":                       "DBClusterArn DBClusterResourceId Endpoint.Address Endpoint.Port MasterUserSecret.SecretArn ReadEndpoint.Address …",
	"AWS::RDS::DBInstance":                      "CertificateDetails.* DBInstanceArn DbiResourceId Endpoint.Address Endpoint.HostedZoneId Endpoint.Port MasterUserSecret.SecretArn …",
	"AWS::S3::Bucket":                           "Arn DomainName DualStackDomainName MetadataConfiguration.* MetadataTableConfiguration.* RegionalDomainName WebsiteURL",
	"AWS::SNS::Topic":                           "TopicArn TopicName …",
	"AWS::SQS::Queue":                           "Arn QueueName QueueUrl …",
	"AWS::SSM::Parameter":                       "Name Type Value …",
	"AWS::SecretsManager::Secret":               "Id",
	Group:                                       "AutoScalingGroupARN …",
	Instance:                                    "AvailabilityZone InstanceId PrivateDnsName PrivateIp PublicDnsName PublicIp State.* VpcId …",
	LaunchTemplate:                              "DefaultVersionNumber LatestVersionNumber LaunchTemplateId",
	WaitCondition:                               "Data Id",
	WaitHandle:                                  "Id",
}

// Attributes lists those known of the resource's type, and is empty for most types.
// complete says that it has no others.
func (r *Resource) Attributes() (names []string, complete bool) {
	list, partial := strings.CutSuffix(attributes[r.Type], "…")
	return strings.Fields(list), list != "" && !partial
}

// MayHaveAttribute is false if the type's attributes are known, and this is not among them.
func (r *Resource) MayHaveAttribute(name string) bool {
	names, complete := r.Attributes()
	head, _, _ := strings.Cut(name, ".")
	return len(names) == 0 || slices.Contains(names, name) || slices.Contains(names, head+".*") || !complete && r.Get("Properties", head) != nil
}
