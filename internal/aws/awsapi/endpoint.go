package awsapi

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
)

// Service is an AWS service that liftoff calls.
type Service struct {
	// name starts its host names and scopes its signatures.
	name string
	// variable ends the name of its own AWS_ENDPOINT_URL_ variable.
	variable string
	// version is that of a query API.
	version string
	// target starts the X-Amz-Target header of a JSON API.
	target string
}

// The services that liftoff calls.
var (
	CloudFormation = Service{name: "cloudformation", variable: "CLOUDFORMATION", version: "2010-05-15"}
	AutoScaling    = Service{name: "autoscaling", variable: "AUTO_SCALING", version: "2011-01-01"}
	EC2            = Service{name: "ec2", variable: "EC2", version: "2016-11-15"}
	LoadBalancing  = Service{name: "elasticloadbalancing", variable: "ELASTIC_LOAD_BALANCING_V2", version: "2015-12-01"}
	S3             = Service{name: "s3", variable: "S3"}
	SecretsManager = Service{name: "secretsmanager", variable: "SECRETS_MANAGER", target: "secretsmanager"}
	SSM            = Service{name: "ssm", variable: "SSM", target: "AmazonSSM"}
	Logs           = Service{name: "logs", variable: "CLOUDWATCH_LOGS", target: "Logs_20140328"}
)

// Endpoint returns the service's base URL in the client's region.
func (c *Client) Endpoint(ctx context.Context, service Service) (*url.URL, error) {
	if override := c.endpointOverride(service); override != "" {
		endpoint, err := url.Parse(override)
		if err != nil || endpoint.Host == "" || (endpoint.Scheme != "https" && endpoint.Scheme != "http") {
			return nil, fmt.Errorf("the endpoint for %s is not an http or https URL", service.name)
		}
		return endpoint, nil
	}
	region, err := c.Region(ctx)
	if err != nil {
		return nil, err
	}
	host, err := service.host(ctx, region, isTrue("AWS_USE_FIPS_ENDPOINT"), isTrue("AWS_USE_DUALSTACK_ENDPOINT"))
	if err != nil {
		return nil, fmt.Errorf("region %q has no endpoint: %w", region, err)
	}
	return &url.URL{Scheme: "https", Host: host}, nil
}

func (s Service) host(ctx context.Context, region string, fips, dualStack bool) (string, error) {
	prefix := s.name
	// These two mostly keep the plain domain for IPv6, and have FIPS hosts of their own in GovCloud.
	if s == S3 || s == SecretsManager {
		if fips {
			prefix += "-fips"
		}
		if dualStack && s == S3 {
			prefix += ".dualstack"
		}
		moves := strings.HasPrefix(region, "eusc-") || strings.Contains(region, "-iso") || fips && strings.HasPrefix(region, "cn-")
		fips, dualStack = false, dualStack && s == SecretsManager && moves
	}
	// The SDK knows each partition's domain, and the services share it.
	resolved, err := cloudformation.NewDefaultEndpointResolverV2().ResolveEndpoint(ctx, cloudformation.EndpointParameters{
		Region: &region, UseFIPS: &fips, UseDualStack: &dualStack,
	})
	return prefix + strings.TrimPrefix(resolved.URI.Host, CloudFormation.name), err
}

func (c *Client) endpointOverride(service Service) string {
	return cmp.Or(c.config.Endpoint, os.Getenv("AWS_ENDPOINT_URL_"+service.variable), os.Getenv("AWS_ENDPOINT_URL"))
}

func isTrue(variable string) bool { return strings.EqualFold(os.Getenv(variable), "true") }
