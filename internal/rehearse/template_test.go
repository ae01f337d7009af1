package rehearse

import (
	"net/http/httptest"
	"testing"

	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/signal"
)

func TestOnlyAWaitConditionCountsAnyID(t *testing.T) {
	const (
		userData = `Properties: {UserData: !Base64 "#!/bin/sh\ncfn-signal --resource Web"}`
		waits    = "CreationPolicy: {ResourceSignal: {Count: 1}}"
	)
	for kind, resources := range map[string]string{
		cfntemplate.Instance:      "Web: {Type: AWS::EC2::Instance, " + waits + ", " + userData + "}",
		cfntemplate.Group:         "C: {Type: AWS::AutoScaling::LaunchConfiguration, " + userData + "}, Web: {Type: AWS::AutoScaling::AutoScalingGroup, " + waits + ", Properties: {LaunchConfigurationName: !Ref C}}",
		cfntemplate.WaitCondition: "I: {Type: AWS::EC2::Instance, " + userData + "}, Web: {Type: AWS::CloudFormation::WaitCondition, " + waits + "}",
	} {
		for _, id := range []string{"web", ""} {
			t.Run(kind+"/"+id, func(t *testing.T) {
				template, findings := cfntemplate.Parse("t", []byte("Resources: {"+resources+"}"))
				if findings.HasErrors() {
					t.Fatal(findings)
				}
				_, stack, err := FromTemplate(template, "Web", nil)
				if err != nil {
					t.Fatal(err)
				}
				r := &Rehearsal{config: Config{Template: stack}}
				r.makeAccount()
				server := httptest.NewServer(r.instance)
				defer server.Close()

				sender := signal.New(signal.Options{Endpoint: server.URL, MetadataEndpoint: server.URL})
				if err := sender.Send(t.Context(), signal.Signal{Status: signal.Success, ID: id}, signal.Stack{Name: StackName, Resource: "Web"}); err != nil {
					t.Fatal(err)
				}
				if want := id == "" || kind == cfntemplate.WaitCondition; r.isAnswered() != want {
					t.Errorf("the stack is %s, and the signal should count: %t", r.stack.Status(), want)
				}
			})
		}
	}
}
