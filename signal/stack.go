package signal

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/liftoff/liftoff/internal/awsapi"
)

// Stack is a CloudFormation resource that waits under a CreationPolicy or an
// UpdatePolicy. SignalResource has no field for a reason.
type Stack struct {
	// Name is the stack's name or ARN.
	Name string
	// Resource is the logical id of the resource that waits.
	Resource string
}

func (t Stack) String() string { return fmt.Sprintf("resource %s of stack %s", t.Resource, t.Name) }

var finishedState = regexp.MustCompile(`is in \w*(COMPLETE|FAILED|ROLLBACK|DELETE)\w* state and can ?not be signaled`)

func (t Stack) deliver(ctx context.Context, s *Sender, signal Signal) error {
	if signal.ID == "" {
		instance, err := s.aws.Instance(ctx)
		if err != nil {
			return err
		}
		signal.ID = instance.ID
	}
	err := awsapi.Retry(ctx, awsapi.APIBackoff, func() error { return t.sendAsInstance(ctx, s.aws, signal) })
	if api, ok := errors.AsType[*awsapi.APIError](err); ok && finishedState.MatchString(api.Message) {
		return &Error{Err: err, kind: ErrNotWaiting}
	} else if ok && strings.Contains(api.Message, "already exists") {
		return nil
	}
	return err
}

// sendAsInstance makes the request that cfn-signal makes. CFN_V1 has no public
// specification, so nothing here departs from what is known to be accepted.
func (t Stack) sendAsInstance(ctx context.Context, client *awsapi.Client, signal Signal) error {
	identity, err := client.Identity(ctx)
	if err != nil {
		return err
	}
	endpoint, err := client.Endpoint(ctx, awsapi.CloudFormation)
	if err != nil {
		return err
	}
	endpoint.RawQuery = url.Values{
		"Action":            {"SignalResource"},
		"LogicalResourceId": {t.Resource},
		"StackName":         {t.Name},
		"UniqueId":          {signal.ID},
		"Status":            {string(signal.Status)},
		"ContentType":       {"JSON"},
		"Version":           {"2010-05-15"},
	}.Encode()
	request, err := http.NewRequestWithContext(awsapi.WithAction(ctx, "SignalResource"), http.MethodGet, endpoint.String(), nil)
	if err != nil {
		return err
	}
	request.Header.Set("Accept", "application/json")
	request.Header.Set("User-Agent", "CfnTools/2.0 (liftoff)")
	request.Header.Set("Authorization", instanceAuthorization(identity))
	_, err = client.Exchange(request)
	return err
}

func instanceAuthorization(identity awsapi.Identity) string {
	document := base64.StdEncoding.EncodeToString(bytes.TrimRight(identity.Document, " \t\r\n"))
	return "CFN_V1 " + document + ":" + string(bytes.Join(bytes.Fields(identity.Signature), nil))
}
