package fakeaws

import (
	"cmp"
	"context"
	"math/rand/v2"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"
)

// FaultKind is a way for a call to go wrong.
type FaultKind string

// The faults that can be injected.
const (
	Throttle     FaultKind = "throttle"      // HTTP 400 Throttling; 429 from IMDS
	ServerError  FaultKind = "server-error"  // HTTP Fault.Status
	Reset        FaultKind = "reset"         // the connection is reset and nothing is processed
	DropReply    FaultKind = "drop-reply"    // the call takes effect, then the connection is reset
	Delay        FaultKind = "delay"         // the call is served after Fault.Delay, unless the client has left
	IMDSDown     FaultKind = "imds-down"     // Reset, for IMDS only
	IMDSDisabled FaultKind = "imds-disabled" // HTTP 403, for IMDS only
	NoRoleYet    FaultKind = "no-role-yet"   // HTTP 404, for the role in IMDS only
)

// Fault makes matching calls go wrong.
type Fault struct {
	Kind    FaultKind
	Service Service         // empty matches every service
	Action  string          // empty matches every action
	When    func(Call) bool // optional further rule; calls to it never overlap, and it must not call the Cloud
	Times   int             // how many calls to strike; 0 is all of them
	Delay   time.Duration   // passes before any kind of fault takes effect
	Status  int             // for ServerError; default 500
}

type activeFault struct {
	Fault

	struck int
}

// Inject adds a fault, and returns a function that removes it. Where several
// faults match a call, the one injected first strikes.
func (c *Cloud) Inject(fault Fault) (remove func()) {
	if fault.Kind == IMDSDown || fault.Kind == IMDSDisabled || fault.Kind == NoRoleYet {
		fault.Service = IMDS
	}
	active := &activeFault{Fault: fault}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.faults = append(c.faults, active)
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.faults = slices.DeleteFunc(c.faults, func(f *activeFault) bool { return f == active })
	}
}

// OverRate is a rule for Fault.When that lets perSecond calls through in any one
// second, and matches the rest.
func OverRate(perSecond int) func(Call) bool {
	var admitted []time.Time
	return func(call Call) bool {
		admitted = slices.DeleteFunc(admitted, func(t time.Time) bool { return call.Time.Sub(t) >= time.Second })
		if len(admitted) >= perSecond {
			return true
		}
		admitted = append(admitted, call.Time)
		return false
	}
}

// Chance is a rule for Fault.When that matches a share of calls, from 0 to 1.
func Chance(share float64, seed uint64) func(Call) bool {
	random := rand.New(rand.NewPCG(seed, 0))
	return func(Call) bool { return random.Float64() < share }
}

// strike returns the fault that hits a call, or the zero Fault.
func (c *Cloud) strike(call Call) Fault {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, fault := range c.faults {
		if fault.matches(call) {
			fault.struck++
			return fault.Fault
		}
	}
	return Fault{}
}

func (f *activeFault) matches(call Call) bool {
	return (f.Times == 0 || f.struck < f.Times) &&
		(f.Service == "" || f.Service == call.Service) &&
		(f.Action == "" || f.Action == call.Action) &&
		(f.Kind != NoRoleYet || strings.Contains(call.Action, "/meta-data/iam/")) &&
		(f.When == nil || f.When(call))
}

// perform runs an operation under a fault. The zero reply means no answer.
func (c *Cloud) perform(ctx context.Context, op operation, fault Fault) reply {
	if fault.Delay > 0 {
		select {
		case <-time.After(fault.Delay):
		case <-ctx.Done():
			return reply{}
		}
	}
	switch fault.Kind {
	case Reset, IMDSDown:
		return reply{}
	case IMDSDisabled:
		return imdsStatus(http.StatusForbidden)
	case NoRoleYet:
		return imdsStatus(http.StatusNotFound)
	case Throttle:
		return op.refuse(refusal(http.StatusBadRequest, codeThrottling, "Rate exceeded"))
	case ServerError:
		if fault.Status == http.StatusServiceUnavailable {
			return op.refuse(refusal(fault.Status, "ServiceUnavailable", "Service is unavailable"))
		}
		return op.refuse(refusal(cmp.Or(fault.Status, http.StatusInternalServerError), "InternalFailure", "An internal error occurred"))
	default:
		c.mu.Lock()
		defer c.mu.Unlock()
		return op.run()
	}
}

const codeThrottling = "Throttling"

func resetConnection(w http.ResponseWriter) {
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		panic(http.ErrAbortHandler) // HTTP/2 has no connection to take: this resets the stream.
	}
	if tcp, ok := conn.(*net.TCPConn); ok {
		_ = tcp.SetLinger(0) // Sends RST in place of FIN; either one loses the reply.
	}
	_ = conn.Close()
}
