package fakeaws

import (
	"encoding/json"
	"encoding/xml"
	"net/http"
)

// The Query protocol answers in XML, or in JSON when a parameter asks for it.

type queryErrorResponse struct {
	XMLName xml.Name `json:"-" xml:"ErrorResponse"`
	Error   struct {
		Type, Code, Message string
	}
	RequestID string `json:"RequestId" xml:"RequestId"`
}

type queryEmptyResponse struct {
	XMLName          xml.Name `json:"-"`
	ResponseMetadata struct {
		RequestID string `json:"RequestId" xml:"RequestId"`
	}
}

func (r *request) wantsJSON() bool { return r.params.Get("ContentType") == "JSON" }

func (r *request) queryError(e *apiError) reply {
	response := queryErrorResponse{RequestID: newUUID()}
	response.Error.Type, response.Error.Code, response.Error.Message = "Sender", e.code, e.message
	if e.status >= http.StatusInternalServerError {
		response.Error.Type = "Receiver"
	}
	answer := r.queryReply(e.status, response)
	answer.code = e.code
	return answer
}

// queryDone answers an action that has no result.
func (r *request) queryDone(namespace string) reply {
	name := r.params.Get("Action") + "Response"
	response := queryEmptyResponse{XMLName: xml.Name{Space: namespace, Local: name}}
	response.ResponseMetadata.RequestID = newUUID()
	if r.wantsJSON() {
		return r.queryReply(http.StatusOK, map[string]queryEmptyResponse{name: response})
	}
	return r.queryReply(http.StatusOK, response)
}

func (r *request) queryReply(status int, response any) reply {
	marshal, contentType := xml.Marshal, "text/xml"
	if r.wantsJSON() {
		marshal, contentType = json.Marshal, "application/json"
	}
	body, err := marshal(response)
	if err != nil {
		return textReply(http.StatusInternalServerError, err.Error())
	}
	return reply{status: status, header: http.Header{"Content-Type": {contentType}}, body: body}
}
