package fakeaws_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
)

func history(stack *fakeaws.Stack) string {
	var lines strings.Builder
	for _, event := range stack.Events() {
		fmt.Fprintln(&lines, event.LogicalID, event.Status, event.Reason)
	}
	return lines.String()
}

func TestCreationPolicy(t *testing.T) {
	halfOfFive := fakeaws.Resource{Count: 5, MinSuccessfulInstancesPercent: new(50)}
	for name, c := range map[string]struct {
		resource fakeaws.Resource
		signals  string // S or F, each from another sender
		after    time.Duration
		want     fakeaws.Status
		event    string
	}{
		"success":           {fakeaws.Resource{}, "S", 0, fakeaws.CreateComplete, "Received SUCCESS signal with UniqueId i-0"},
		"failure":           {fakeaws.Resource{}, "F", 0, fakeaws.RollbackComplete, "Server CREATE_FAILED Received FAILURE signal with UniqueId i-0"},
		"silence":           {fakeaws.Resource{}, "", 5 * time.Minute, fakeaws.RollbackComplete, "Failed to receive 1 resource signal(s) within the specified duration"},
		"too few":           {fakeaws.Resource{Count: 3, Timeout: time.Hour}, "S", time.Hour, fakeaws.RollbackComplete, "Failed to receive 2 resource"},
		"group failure":     {fakeaws.Resource{Group: true}, "F", 0, fakeaws.RollbackComplete, "Received 1 FAILURE signal(s) out of 1. Unable to satisfy 100% MinSuccessfulInstancesPercent requirement"},
		"share met":         {halfOfFive, "FFSSS", 0, fakeaws.CreateComplete, "Server CREATE_COMPLETE"},
		"share met, silent": {halfOfFive, "SSS", 5 * time.Minute, fakeaws.CreateComplete, "Server CREATE_COMPLETE"},
		"share missed":      {halfOfFive, "SS", 5 * time.Minute, fakeaws.RollbackComplete, "Received 2 SUCCESS signal(s) out of 5"},
		"share unreachable": {halfOfFive, "FFF", 0, fakeaws.RollbackComplete, "Received 3 FAILURE signal(s) out of 5"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c.resource.LogicalID = "Server"
				w, start := newWorld("", c.resource), time.Now()
				for i, letter := range c.signals {
					status := map[rune]string{'S': fakeaws.Success, 'F': fakeaws.Failure}[letter]
					equal(t, "refusal", w.signal(t, "Server", fmt.Sprint("i-", i), status), "")
				}
				status, err := w.stack.Wait(t.Context())
				must(t, err)
				equal(t, "status", status, c.want)
				equal(t, "settled after", time.Since(start), c.after)
				contains(t, history(w.stack), c.event)
			})
		})
	}
}

func TestFinishedStackRefuses(t *testing.T) {
	for _, status := range []fakeaws.Status{fakeaws.CreateComplete, fakeaws.UpdateComplete, fakeaws.RollbackInProgress} {
		w := newWorld(status, fakeaws.Resource{LogicalID: "Server"})
		want := fmt.Sprintf("Stack %s is in %s state and cannot be signaled", w.stack.ID(), status)
		equal(t, "reply", w.signal(t, "Server", "i-1", fakeaws.Failure), "ValidationError: "+want)
		equal(t, "record", w.stack.Signals()[0].Refusal, want)
		equal(t, "status", w.stack.Status(), status)
	}
}

func TestRepeatedSignal(t *testing.T) {
	w := newWorld(fakeaws.UpdateInProgress, fakeaws.Resource{LogicalID: "Group", Count: 2})
	equal(t, "first", w.signal(t, "Group", "i-1", fakeaws.Success), "")
	contains(t, w.signal(t, "Group", "i-1", fakeaws.Success), "Signal with ID i-1 for resource Group already exists.")
	equal(t, "after a repeat", w.stack.Status(), fakeaws.UpdateInProgress)
	equal(t, "failure after success", w.signal(t, "Group", "i-1", fakeaws.Failure), "")
	equal(t, "after a failure", w.stack.Status(), fakeaws.UpdateRollbackComplete)
}

func TestOnlyAWaitConditionCountsAnyID(t *testing.T) {
	for resource, want := range map[fakeaws.Resource]fakeaws.Status{
		{}:                    fakeaws.CreateInProgress,
		{Group: true}:         fakeaws.CreateInProgress,
		{WaitCondition: true}: fakeaws.CreateComplete,
	} {
		resource.LogicalID = "Server"
		w := newWorld("", resource)
		equal(t, "refusal", w.signal(t, "Server", "web", fakeaws.Success), "")
		equal(t, fmt.Sprintf("%+v", resource), w.stack.Status(), want)
	}
}

func TestRollbackOfAnUpdateWaitsForTheGroup(t *testing.T) {
	for status, want := range map[string]fakeaws.Status{
		fakeaws.Success: fakeaws.UpdateRollbackComplete,
		fakeaws.Failure: fakeaws.UpdateRollbackFailed,
		"silence":       fakeaws.UpdateRollbackFailed,
	} {
		for _, from := range []fakeaws.Status{fakeaws.UpdateInProgress, fakeaws.UpdateRollbackInProgress} {
			synctest.Test(t, func(t *testing.T) {
				w := newWorld(from, fakeaws.Resource{LogicalID: "Group", Group: true}, fakeaws.Resource{LogicalID: "Server"})
				if from == fakeaws.UpdateInProgress {
					equal(t, "the update's signal", w.signal(t, "Group", "i-0", fakeaws.Failure), "")
				}
				equal(t, "status", w.stack.Status(), fakeaws.UpdateRollbackInProgress)
				contains(t, w.signal(t, "Server", "i-1", fakeaws.Success), "can not be signaled")
				if status != "silence" {
					equal(t, "the rollback's signal", w.signal(t, "Group", "i-1", status), "")
				}
				got, err := w.stack.Wait(t.Context())
				must(t, err)
				equal(t, "after "+status, got, want)
			})
		}
	}
}

func TestResourcesWaitInTurn(t *testing.T) {
	w := newWorld("", fakeaws.Resource{LogicalID: "First"}, fakeaws.Resource{LogicalID: "Second", NotStarted: true})
	contains(t, w.signal(t, "Second", "i-1", fakeaws.Success), "Resource Second does not exist for stack web")
	equal(t, "first", w.signal(t, "First", "i-1", fakeaws.Success), "")
	contains(t, w.signal(t, "First", "i-2", fakeaws.Success), "Resource First is in CREATE_COMPLETE state and can not be signaled.")

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if status, err := w.stack.Wait(ctx); status != fakeaws.CreateInProgress || !errors.Is(err, context.Canceled) {
		t.Errorf("with a resource to go, Wait gave %s, %v", status, err)
	}
	must(t, w.stack.StartResource("Second"))
	equal(t, "second", w.signal(t, "Second", "i-1", fakeaws.Success), "")
	equal(t, "status", w.stack.Status(), fakeaws.CreateComplete)
}

func TestMalformedSignals(t *testing.T) {
	w := newWorld("", fakeaws.Resource{LogicalID: "Server"})
	for query, want := range map[string]string{
		signalQuery("db", "Server", "i-1", "SUCCESS"):                    "ValidationError: Stack db does not exist",
		signalQuery("web", "Server", strings.Repeat("x", 65), "SUCCESS"): "uniqueId",
		signalQuery("web", "Server", "", "SUCCESS"):                      "uniqueId",
		signalQuery("web", "Server", "i-1", "success"):                   "enum",
		signalQuery("web", "", "i-1", "SUCCESS"):                         "logicalResourceId",
		"/?Action=SignalResource&ContentType=JSON":                       "InvalidAction",
	} {
		contains(t, send(t, w, cfnV1(identity(w.instance)), query), want)
	}
	equal(t, "signals", len(w.stack.Signals()), 0)
}

func TestThousandInstances(t *testing.T) {
	const count = 1000
	w := newWorld("", fakeaws.Resource{LogicalID: "Group", Count: count})
	var senders sync.WaitGroup
	for range count {
		senders.Go(func() {
			instance := w.Launch(fakeaws.InstanceConfig{Stack: w.stack})
			_, id := metadata(instance, "meta-data/instance-id")
			status, _ := call(instance, "GET", signalQuery("web", "Group", id, "SUCCESS"), "Authorization", cfnV1(identity(instance)))
			equal(t, id, status, 200)
		})
	}
	signals, err := w.stack.WaitSignals(t.Context(), count)
	senders.Wait()
	must(t, err)
	equal(t, "signals", len(signals), count)
	equal(t, "status", w.stack.Status(), fakeaws.CreateComplete)
}
