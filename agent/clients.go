//go:build linux

package agent

import (
	"net/http"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
	"github.com/liftoff/liftoff/internal/instance/delivery"
	"github.com/liftoff/liftoff/internal/instance/settings"
	"github.com/liftoff/liftoff/signal"
)

// connect makes the clients. They have the identity from the first contact, so
// they work on even if IMDS is blocked later.
func (a *agent) connect() {
	a.transport = settings.Transport(a.plan.Proxy)
	client := &http.Client{Transport: a.transport}
	a.aws = awsapi.New(awsapi.Config{
		Endpoint:         a.options.Endpoint,
		MetadataEndpoint: a.options.MetadataEndpoint,
		Credentials:      a.metadata.Credentials(),
		Identity:         awsapi.Identity(a.journal.Identity),
		HTTPClient:       client,
		Logger:           a.log,
	})
	a.courier = &delivery.Courier{
		Journal: a.journal, Clock: a.clock, Log: a.log,
		Announce: a.announce, Console: console{a.host}.show,
		Signal: a.plan.Signal, Report: a.plan.Report,
		OwnStackOnly: !a.userData.namesStack, SignalsItself: a.userData.signalsItself,
		AWS: a.aws,
		Sender: signal.New(signal.Options{
			Endpoint:          a.options.Endpoint,
			MetadataEndpoint:  a.options.MetadataEndpoint,
			Role:              a.metadata.Credentials(),
			IdentityDocument:  a.journal.Identity.Document,
			IdentitySignature: a.journal.Identity.Signature,
			HTTPClient:        client,
			Logger:            a.log,
		}),
	}
}
