package awsapi

import (
	"cmp"
	"encoding/json"
	"encoding/xml"
	"io"
	"net/http"
	"strings"
)

// maxResponseSize is above every answer that liftoff reads into memory.
const maxResponseSize = 16 << 20

// Exchange sends the request and returns the body of a successful answer.
func (c *Client) Exchange(request *http.Request) ([]byte, error) {
	response, err := c.Open(request)
	if err != nil {
		return nil, err
	}
	defer response.Close()
	body, err := io.ReadAll(io.LimitReader(response, maxResponseSize))
	if err != nil {
		return nil, &NetworkError{Host: request.URL.Host, cause: err}
	}
	return body, nil
}

// Open is Exchange for a body that is too large to hold.
func (c *Client) Open(request *http.Request) (io.ReadCloser, error) {
	response, err := c.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response.Body, nil
	}
	defer response.Body.Close()
	// The status says enough if the body is cut off.
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxResponseSize))
	return nil, parseAPIError(response.StatusCode, body)
}

// parseAPIError reads the error formats of the query, EC2, S3 and JSON protocols.
func parseAPIError(status int, body []byte) *APIError {
	type detail struct{ Code, Message string }
	var parsed struct {
		Code, Message string
		Type          string `json:"__type"`
		Error         detail
		EC2           detail `xml:"Errors>Error"`
	}
	if json.Unmarshal(body, &parsed) != nil && xml.Unmarshal(body, &parsed) != nil {
		return &APIError{StatusCode: status}
	}
	shortType := parsed.Type[strings.LastIndex(parsed.Type, "#")+1:]
	return &APIError{
		StatusCode: status,
		Code:       cmp.Or(parsed.Error.Code, parsed.EC2.Code, parsed.Code, shortType),
		Message:    cmp.Or(parsed.Error.Message, parsed.EC2.Message, parsed.Message),
	}
}
