package awsapi

import (
	"cmp"
	"encoding/json"
	"encoding/xml"
	"errors"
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
	return io.ReadAll(io.LimitReader(response, maxResponseSize))
}

// answerBody makes an answer that is cut off a NetworkError.
type answerBody struct {
	io.ReadCloser

	host   string
	header http.Header
}

func (b answerBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = &NetworkError{Host: b.host, cause: err}
	}
	return n, err
}

// Open is Exchange for a body that is too large to hold.
func (c *Client) Open(request *http.Request) (io.ReadCloser, error) {
	body, err := c.open(request)
	if err != nil {
		return nil, err
	}
	return body, nil
}

func (c *Client) open(request *http.Request) (*answerBody, error) {
	response, err := c.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return &answerBody{response.Body, request.URL.Host, response.Header}, nil
	}
	defer response.Body.Close()
	// The status says enough if the body is cut off.
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxResponseSize))
	refusal := parseAPIError(response.StatusCode, body)
	refusal.bucketRegion = cmp.Or(response.Header.Get("X-Amz-Bucket-Region"), refusal.bucketRegion)
	return nil, refusal
}

// parseAPIError reads the error formats of the query, EC2, S3 and JSON protocols.
func parseAPIError(status int, body []byte) *APIError {
	type detail struct{ Code, Message string }
	var parsed struct {
		Code, Message string
		Region        string
		Type          string `json:"__type"`
		Error         detail
		EC2           detail `xml:"Errors>Error"`
	}
	if json.Unmarshal(body, &parsed) != nil && xml.Unmarshal(body, &parsed) != nil {
		return &APIError{StatusCode: status}
	}
	shortType := parsed.Type[strings.LastIndex(parsed.Type, "#")+1:]
	return &APIError{
		StatusCode:   status,
		Code:         cmp.Or(parsed.Error.Code, parsed.EC2.Code, parsed.Code, shortType),
		Message:      cmp.Or(parsed.Error.Message, parsed.EC2.Message, parsed.Message),
		bucketRegion: parsed.Region,
	}
}
