package fakeaws

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	maxEventBytes = 256<<10 - 26
	maxEventAge   = 14 * 24 * time.Hour
	maxEventLead  = 2 * time.Hour
)

// LogGroup is a group in CloudWatch Logs.
type LogGroup struct {
	cloud   *Cloud
	streams map[string]bool
	events  []LogEvent
}

// LogEvent is one message in a stream.
type LogEvent struct {
	Stream  string
	Time    time.Time
	Message string
}

// CreateLogGroup adds a group without streams.
func (c *Cloud) CreateLogGroup(name string) *LogGroup {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.logGroups[name] = &LogGroup{cloud: c, streams: map[string]bool{}}
	return c.logGroups[name]
}

// Put adds an event, and its stream if need be.
func (g *LogGroup) Put(event LogEvent) {
	g.cloud.mu.Lock()
	defer g.cloud.mu.Unlock()
	g.streams[event.Stream], g.events = true, append(g.events, event)
}

// Events returns the events of all streams, in the order of their arrival.
func (g *LogGroup) Events() []LogEvent {
	g.cloud.mu.Lock()
	defer g.cloud.mu.Unlock()
	return slices.Clone(g.events)
}

type wireEvent struct {
	LogStreamName string `json:"logStreamName"`
	Timestamp     int64  `json:"timestamp"`
	Message       string `json:"message"`
}

type logsInput struct {
	LogGroupName, LogStreamName, LogStreamNamePrefix, NextToken string

	LogEvents          []wireEvent
	StartTime, EndTime int64
}

func (c *Cloud) routeLogs(r *request) (operation, bool) {
	action := strings.TrimPrefix(r.Header.Get("X-Amz-Target"), "Logs_20140328.")
	perform, known := map[string]func(*LogGroup, logsInput) (any, *apiError){
		"CreateLogStream": (*LogGroup).createStream,
		"PutLogEvents":    (*LogGroup).putEvents,
		"FilterLogEvents": (*LogGroup).filterEvents,
	}[action]
	op, claimed := jsonAction(c, r, Logs, "Logs_20140328."+action, func(caller *principal, in logsInput) (any, *apiError) {
		resource := c.arn("logs", c.region, "log-group:"+in.LogGroupName+":log-stream:"+in.LogStreamName)
		if refused := caller.may("logs:"+action, resource); refused != nil {
			return nil, refused
		}
		group := c.logGroups[in.LogGroupName]
		if group == nil {
			return nil, notFound("The specified log group does not exist.")
		}
		return perform(group, in)
	})
	return op, claimed && known
}

func badParameter(message string) *apiError {
	return refusal(http.StatusBadRequest, "InvalidParameterException", "%s", message)
}

func (g *LogGroup) createStream(in logsInput) (any, *apiError) {
	if in.LogStreamName == "" || strings.ContainsAny(in.LogStreamName, ":*") {
		return nil, badParameter("The log stream name is not valid")
	}
	if g.streams[in.LogStreamName] {
		return nil, refusal(http.StatusBadRequest, "ResourceAlreadyExistsException", "The specified log stream already exists")
	}
	g.streams[in.LogStreamName] = true
	return struct{}{}, nil
}

func (g *LogGroup) putEvents(in logsInput) (any, *apiError) {
	if !g.streams[in.LogStreamName] {
		return nil, notFound("The specified log stream does not exist.")
	}
	if len(in.LogEvents) == 0 || slices.ContainsFunc(in.LogEvents, func(e wireEvent) bool { return e.Message == "" || len(e.Message) > maxEventBytes }) {
		return nil, badParameter("A log event is missing, empty or too large")
	}
	// An event with a bad time is dropped, and the call still succeeds.
	var out struct {
		Rejected map[string]int `json:"rejectedLogEventsInfo,omitempty"`
	}
	for i, event := range in.LogEvents {
		switch at := time.UnixMilli(event.Timestamp); {
		case time.Since(at) > maxEventAge:
			out.Rejected = map[string]int{"tooOldLogEventEndIndex": i + 1}
		case time.Until(at) > maxEventLead:
			out.Rejected = map[string]int{"tooNewLogEventStartIndex": i}
		default:
			g.events = append(g.events, LogEvent{in.LogStreamName, at, event.Message})
		}
	}
	return out, nil
}

// filterEvents pages before it filters, so that, as on AWS, an empty page need not be the last.
func (g *LogGroup) filterEvents(in logsInput) (any, *apiError) {
	from, err := strconv.Atoi(cmp.Or(in.NextToken, "0"))
	if err != nil || from < 0 || from > len(g.events) {
		return nil, badParameter("The specified nextToken is invalid.")
	}
	var out struct {
		Events    []wireEvent `json:"events"`
		NextToken string      `json:"nextToken,omitempty"`
	}
	to := min(from+g.cloud.pageSize, len(g.events))
	if to < len(g.events) {
		out.NextToken = strconv.Itoa(to)
	}
	for _, event := range g.events[from:to] {
		if at := event.Time.UnixMilli(); at >= in.StartTime && (in.EndTime == 0 || at <= in.EndTime) && strings.HasPrefix(event.Stream, in.LogStreamNamePrefix) {
			out.Events = append(out.Events, wireEvent{event.Stream, event.Time.UnixMilli(), event.Message})
		}
	}
	return out, nil
}
