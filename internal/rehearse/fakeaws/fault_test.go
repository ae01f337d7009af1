package fakeaws_test

import (
	"fmt"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"

	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
)

func TestFaultsAsTheSDKSeesThem(t *testing.T) {
	for _, c := range []struct {
		fault     fakeaws.Fault
		want      string
		processed int
	}{
		{fakeaws.Fault{Kind: fakeaws.Throttle}, "StatusCode: 400, RequestID: ", 0},
		{fakeaws.Fault{Kind: fakeaws.Throttle}, "Throttling: Rate exceeded", 0},
		{fakeaws.Fault{Kind: fakeaws.ServerError}, "StatusCode: 500", 0},
		{fakeaws.Fault{Kind: fakeaws.ServerError, Status: 503}, "StatusCode: 503", 0},
		{fakeaws.Fault{Kind: fakeaws.Reset}, "request send failed", 0},
		{fakeaws.Fault{Kind: fakeaws.DropReply}, "request send failed", 1},
	} {
		t.Run(string(c.fault.Kind), func(t *testing.T) {
			w := newWorld("", fakeaws.Resource{LogicalID: "Server", Count: 2, WaitCondition: true})
			endpoint, keys := serve(t, w), static(w.CreateUser("ops", maySignalWeb))
			c.fault.Times = 1
			w.Inject(c.fault)
			contains(t, fmt.Sprint(sdkSignal(t.Context(), endpoint, w.Region(), keys)), c.want)
			equal(t, "signals processed", len(w.stack.Signals()), c.processed)
			equal(t, "fault on record", w.Calls()[0].Fault, c.fault.Kind)

			err := sdkSignal(t.Context(), endpoint, w.Region(), keys)
			equal(t, "the retry is refused as a repeat", errorCode(err) == "ValidationError", c.processed == 1)
			equal(t, "signals after the retry", len(w.stack.Signals()), c.processed+1)
		})
	}
}

func TestIMDSFaultsSpareTheAPIs(t *testing.T) {
	for _, kind := range []fakeaws.FaultKind{fakeaws.IMDSDown, fakeaws.IMDSDisabled} {
		w := newWorld("", fakeaws.Resource{LogicalID: "Server"})
		endpoint := serve(t, w)
		readID := func() error {
			_, err := imdsClient(endpoint).GetInstanceIdentityDocument(t.Context(), nil, func(o *imds.Options) {
				o.Retryer = aws.NopRetryer{}
			})
			return err
		}
		remove := w.Inject(fakeaws.Fault{Kind: kind})
		if readID() == nil {
			t.Errorf("%s: IMDS answered", kind)
		}
		must(t, sdkSignal(t.Context(), endpoint, w.Region(), static(w.CreateUser("ops", maySignalWeb))))
		remove()
		must(t, readID())
	}
}

func TestDelayOfOneAction(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, start := newWorld("", fakeaws.Resource{LogicalID: "Server"}), time.Now()
		w.Inject(fakeaws.Fault{Kind: fakeaws.Delay, Action: "SignalResource", Delay: time.Minute})
		equal(t, "refusal", w.signal(t, "Server", "i-1", fakeaws.Success), "")
		equal(t, "arrival", w.stack.Signals()[0].Time.Sub(start), time.Minute)
	})
}

func TestRules(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld("")
		served := func() (n int) {
			for range 1000 {
				if status, _ := call(w, http.MethodPut, "/latest/api/token", ttlHeader, "1"); status == http.StatusOK {
					n++
				}
			}
			return n
		}
		remove := w.Inject(fakeaws.Fault{Kind: fakeaws.Throttle, When: fakeaws.OverRate(50)})
		equal(t, "in the first second", served(), 50)
		time.Sleep(time.Second)
		equal(t, "in the next", served(), 50)
		remove()

		w.Inject(fakeaws.Fault{Kind: fakeaws.ServerError, When: fakeaws.Chance(0.1, 1)})
		if n := served(); n < 860 || n > 940 {
			t.Errorf("%d of 1000 served with one in ten failing", n)
		}
	})
}
