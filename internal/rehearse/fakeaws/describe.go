package fakeaws

import (
	"cmp"
	"encoding/xml"
	"net/http"
	"time"
)

// DescribeStackResource is the Call.Action by which cfn-init and cfn-hup read metadata.
const DescribeStackResource = "DescribeStackResource"

// Detail is what DescribeStackResource tells of a resource.
type Detail struct {
	Type       string // default "AWS::EC2::Instance"
	PhysicalID string
	// Metadata is JSON text, which is served as it is. Empty means none.
	Metadata string
	// Status, if empty, is that of the stack's Resource of this id, or else CreateComplete.
	// It has no bearing on signals.
	Status Status
}

type detail struct {
	Detail

	updated time.Time
}

// SetDetail replaces all that is told of a resource. It need not be one that waits for signals.
func (s *Stack) SetDetail(logicalID string, to Detail) {
	s.changeDetail(logicalID, func(d *Detail) { *d = to })
}

// SetMetadata gives a resource this JSON text as its metadata, and adds the resource if it is new.
func (s *Stack) SetMetadata(logicalID, metadata string) {
	s.changeDetail(logicalID, func(d *Detail) { d.Metadata = metadata })
}

// SetResourceStatus changes Detail.Status, and adds the resource if it is new.
func (s *Stack) SetResourceStatus(logicalID string, status Status) {
	s.changeDetail(logicalID, func(d *Detail) { d.Status = status })
}

// RemoveDetail undoes SetDetail, as an update does that drops the resource.
func (s *Stack) RemoveDetail(logicalID string) {
	s.cloud.mu.Lock()
	defer s.cloud.mu.Unlock()
	delete(s.details, logicalID)
}

// changeDetail moves the time of the last update on by at least the millisecond that a reply can show.
func (s *Stack) changeDetail(logicalID string, change func(*Detail)) {
	s.cloud.mu.Lock()
	defer s.cloud.mu.Unlock()
	d := cmp.Or(s.details[logicalID], &detail{})
	change(&d.Detail)
	d.updated = time.UnixMilli(max(time.Now().UnixMilli(), d.updated.UnixMilli()+1))
	s.details[logicalID] = d
}

type resourceDetail struct {
	StackName          string
	StackID            string `json:"StackId" xml:"StackId"`
	LogicalResourceID  string `json:"LogicalResourceId" xml:"LogicalResourceId"`
	PhysicalResourceID string `json:"PhysicalResourceId,omitempty" xml:"PhysicalResourceId,omitempty"`
	ResourceType       string
	ResourceStatus     Status
	Metadata           string    `json:",omitempty" xml:",omitempty"`
	UpdatedSeconds     float64   `json:"LastUpdatedTimestamp" xml:"-"`
	UpdatedTime        time.Time `json:"-" xml:"LastUpdatedTimestamp"`
}

type describeResponse struct {
	XMLName                     xml.Name `json:"-"`
	DescribeStackResourceResult struct{ StackResourceDetail resourceDetail }
}

func (c *Cloud) describeStackResource(r *request) reply {
	name, logicalID := r.params.Get("StackName"), r.params.Get("LogicalResourceId")
	if r.instance != nil && r.instance.config.Stack != nil {
		r.instance.config.Stack.adoptNames(name, "")
	}
	if refused := c.authorizeForStack(r, DescribeStackResource, name); refused != nil {
		return r.queryError(refused)
	}
	stack := c.stacks[name]
	if stack == nil {
		return r.queryError(invalid("Stack '%s' does not exist", name))
	}
	described, found := stack.describe(logicalID)
	if !found {
		return r.queryError(invalid("Resource %s does not exist for stack %s", logicalID, name))
	}
	const element = DescribeStackResource + "Response"
	response := describeResponse{XMLName: xml.Name{Space: cloudFormationNamespace, Local: element}}
	response.DescribeStackResourceResult.StackResourceDetail = described
	if r.wantsJSON() {
		return r.queryReply(http.StatusOK, map[string]describeResponse{element: response})
	}
	return r.queryReply(http.StatusOK, response)
}

func (s *Stack) describe(logicalID string) (described resourceDetail, found bool) {
	var waiting Status
	if r := s.find(logicalID); r != nil {
		waiting = r.status
	}
	d := cmp.Or(s.details[logicalID], &detail{updated: s.events[0].Time})
	return resourceDetail{
		StackName: s.name, StackID: s.id, LogicalResourceID: logicalID, PhysicalResourceID: d.PhysicalID,
		ResourceType:   cmp.Or(d.Type, "AWS::EC2::Instance"),
		ResourceStatus: cmp.Or(d.Status, waiting, CreateComplete),
		Metadata:       d.Metadata,
		UpdatedSeconds: float64(d.updated.UnixMilli()) / 1000, UpdatedTime: d.updated.UTC(),
	}, waiting != "" || s.details[logicalID] != nil
}
