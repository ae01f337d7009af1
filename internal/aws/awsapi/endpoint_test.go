package awsapi

import (
	"testing"
)

// These are only compared as strings: nothing is dialled.
func TestEndpointsOfEveryPartition(t *testing.T) {
	for _, c := range []struct{ region, variable, want string }{
		{"eu-west-1", "", "cloudformation.eu-west-1.amazonaws.com"},
		{"us-gov-west-1", "", "cloudformation.us-gov-west-1.amazonaws.com"},
		{"cn-north-1", "", "cloudformation.cn-north-1.amazonaws.com.cn"},
		{"eusc-de-east-1", "", "cloudformation.eusc-de-east-1.amazonaws.eu"},
		{"us-iso-east-1", "", "cloudformation.us-iso-east-1.c2s.ic.gov"},
		{"us-isob-east-1", "", "cloudformation.us-isob-east-1.sc2s.sgov.gov"},
		{"eu-isoe-west-1", "", "cloudformation.eu-isoe-west-1.cloud.adc-e.uk"},
		{"us-isof-south-1", "", "cloudformation.us-isof-south-1.csp.hci.ic.gov"},
		{"eu-west-1", "AWS_USE_DUALSTACK_ENDPOINT", "cloudformation.eu-west-1.api.aws"},
		{"cn-north-1", "AWS_USE_DUALSTACK_ENDPOINT", "cloudformation.cn-north-1.api.amazonwebservices.com.cn"},
		{"eusc-de-east-1", "AWS_USE_DUALSTACK_ENDPOINT", "cloudformation.eusc-de-east-1.api.amazonwebservices.eu"},
		{"us-east-1", "AWS_USE_FIPS_ENDPOINT", "cloudformation-fips.us-east-1.amazonaws.com"},
		{"us-gov-west-1", "AWS_USE_FIPS_ENDPOINT", "cloudformation.us-gov-west-1.amazonaws.com"},
	} {
		t.Run(c.want, func(t *testing.T) {
			t.Setenv("AWS_ENDPOINT_URL", "")
			if c.variable != "" {
				t.Setenv(c.variable, "true")
			}
			client := New(Config{Region: c.region, MetadataEndpoint: "http://127.0.0.1:1"})
			if got, err := client.Endpoint(t.Context(), CloudFormation); err != nil || got.String() != "https://"+c.want {
				t.Errorf("got %v, %v", got, err)
			}
			if got, err := client.Endpoint(t.Context(), AutoScaling); err != nil || got.Host != "autoscaling"+c.want[len("cloudformation"):] {
				t.Errorf("got %v, %v", got, err)
			}
		})
	}
}

func TestSecretsManagerOnDualStack(t *testing.T) {
	for region, domains := range map[string][2]string{
		"us-east-1":       {"amazonaws.com", "amazonaws.com"},
		"us-gov-west-1":   {"amazonaws.com", "amazonaws.com"},
		"cn-north-1":      {"amazonaws.com.cn", "api.amazonwebservices.com.cn"},
		"eusc-de-east-1":  {"api.amazonwebservices.eu", "api.amazonwebservices.eu"},
		"us-iso-east-1":   {"api.aws.ic.gov", "api.aws.ic.gov"},
		"us-isob-east-1":  {"api.aws.scloud", "api.aws.scloud"},
		"eu-isoe-west-1":  {"api.cloud-aws.adc-e.uk", "api.cloud-aws.adc-e.uk"},
		"us-isof-south-1": {"api.aws.hci.ic.gov", "api.aws.hci.ic.gov"},
	} {
		for i, name := range []string{"secretsmanager", "secretsmanager-fips"} {
			want := name + "." + region + "." + domains[i]
			if got, err := SecretsManager.host(t.Context(), region, i == 1, true); err != nil || got != want {
				t.Errorf("got %s, %v; want %s", got, err, want)
			}
		}
	}
}

func TestServiceVariableBeatsTheGeneralOne(t *testing.T) {
	t.Setenv("AWS_ENDPOINT_URL", "http://127.0.0.1:1")
	t.Setenv("AWS_ENDPOINT_URL_CLOUDFORMATION", "http://127.0.0.1:2")
	for service, want := range map[Service]string{CloudFormation: "http://127.0.0.1:2", EC2: "http://127.0.0.1:1"} {
		if got, err := New(Config{}).Endpoint(t.Context(), service); err != nil || got.String() != want {
			t.Errorf("%s: got %v, %v", service.name, got, err)
		}
	}
}

func TestErrorsOfEachProtocol(t *testing.T) {
	for body, transient := range map[string]bool{
		`{"Error":{"Type":"Sender","Code":"Throttling","Message":"m"}}`:                                               true,
		`<ErrorResponse><Error><Code>InvalidClientTokenId</Code><Message>m</Message></Error></ErrorResponse>`:         true,
		`<Error><Code>InvalidAccessKeyId</Code><Message>m</Message></Error>`:                                          true,
		`<Response><Errors><Error><Code>UnauthorizedOperation</Code><Message>m</Message></Error></Errors></Response>`: false,
		`{"__type":"com.amazon#AccessDeniedException","message":"m"}`:                                                 false,
	} {
		if got := parseAPIError(400, []byte(body)); got.Code == "" || got.Message != "m" || Transient(got) != transient {
			t.Errorf("%s: got %+v", body, got)
		}
	}
}

func FuzzParseAPIError(f *testing.F) {
	f.Add([]byte(`<Error><Code>a</Code></Error>`))
	f.Fuzz(func(t *testing.T, body []byte) {
		if !Transient(parseAPIError(503, body)) {
			t.Error("a body has overruled the status")
		}
	})
}
