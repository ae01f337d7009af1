package fakeaws_test

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"

	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
)

func describeQuery(stack, resource string) string {
	return "/?Action=DescribeStackResource&ContentType=JSON&Version=2010-05-15&StackName=" + stack + "&LogicalResourceId=" + resource
}

type described struct {
	Metadata, ResourceStatus string
	LastUpdatedTimestamp     float64
}

func (w world) describe(t *testing.T, resource string) described {
	t.Helper()
	status, body := call(w, http.MethodGet, describeQuery("web", resource), "Authorization", cfnV1(identity(w.instance)))
	equal(t, body, status, http.StatusOK)
	var reply struct {
		DescribeStackResourceResponse struct {
			DescribeStackResourceResult struct{ StackResourceDetail described }
		}
	}
	must(t, json.Unmarshal([]byte(body), &reply))
	return reply.DescribeStackResourceResponse.DescribeStackResourceResult.StackResourceDetail
}

func TestAnInstanceReadsItsOwnStacksMetadata(t *testing.T) {
	w := newWorld("", fakeaws.Resource{LogicalID: "Server"})
	equal(t, "a waiter", w.describe(t, "Server").ResourceStatus, "CREATE_IN_PROGRESS")

	w.stack.SetMetadata("Launch", `{"a": 1}`)
	first := w.describe(t, "Launch")
	equal(t, "first", first.ResourceStatus+first.Metadata, `CREATE_COMPLETE{"a": 1}`)
	w.stack.SetMetadata("Launch", `{"a": 2}`)
	w.stack.SetResourceStatus("Launch", fakeaws.UpdateInProgress)
	second := w.describe(t, "Launch")
	equal(t, "second", second.ResourceStatus+second.Metadata, `UPDATE_IN_PROGRESS{"a": 2}`)
	equal(t, "later", second.LastUpdatedTimestamp > first.LastUpdatedTimestamp, true)

	proof := cfnV1(identity(w.instance))
	w.stack.RemoveDetail("Launch")
	contains(t, send(t, w, proof, describeQuery("web", "Launch")), "Resource Launch does not exist for stack web")
	w.CreateStack(fakeaws.StackConfig{Name: "other"}).SetMetadata("Launch", "{}")
	contains(t, send(t, w, proof, describeQuery("other", "Launch")), "AccessDenied")
}

func TestSDKDescribesAResourceWithTheRightToDoSo(t *testing.T) {
	w := newWorld("")
	w.stack.SetMetadata("Launch", `{"a": "<b>"}`)
	describe := func(action string) (*cloudformation.DescribeStackResourceOutput, error) {
		keys := w.CreateUser("u", fakeaws.Permission{Action: action})
		client := cloudformation.New(cloudformation.Options{
			BaseEndpoint: new(serve(t, w)), Region: w.Region(), Credentials: static(keys), Retryer: aws.NopRetryer{},
		})
		return client.DescribeStackResource(t.Context(), &cloudformation.DescribeStackResourceInput{StackName: new("web"), LogicalResourceId: new("Launch")})
	}
	out, err := describe("cloudformation:DescribeStackResource")
	must(t, err)
	equal(t, "metadata", *out.StackResourceDetail.Metadata, `{"a": "<b>"}`)
	_, err = describe("cloudformation:DescribeStackResources")
	equal(t, "the plural", errorCode(err), "AccessDenied")
}
