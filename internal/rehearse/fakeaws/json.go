package fakeaws

import (
	"bytes"
	"encoding/json"
	"net/http"
	"strings"
)

// The JSON 1.1 protocol names its action in a header, and refuses with HTTP 400.

const jsonContentType = "application/x-amz-json-1.1"

// jsonAction claims the request if it is for target, such as AmazonSSM.GetParameter.
// perform checks the caller's permission, as only it knows the resource.
func jsonAction[In any](c *Cloud, r *request, service Service, target string, perform func(*principal, In) (any, *apiError)) (operation, bool) {
	_, action, _ := strings.Cut(target, ".")
	return operation{service: service, action: action, refuse: jsonError, run: func() reply {
		caller, refused := c.verifySigV4(r, service)
		if refused != nil {
			return jsonError(refused)
		}
		var in In
		decoder := json.NewDecoder(bytes.NewReader(r.body))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&in); err != nil || r.Header.Get("Content-Type") != jsonContentType {
			return jsonError(refusal(http.StatusBadRequest, "SerializationException", "The request is not JSON 1.1 that the stand-in knows"))
		}
		out, refused := perform(caller, in)
		if refused != nil {
			return jsonError(refused)
		}
		return jsonReply(http.StatusOK, "", out)
	}}, r.Method == http.MethodPost && r.Header.Get("X-Amz-Target") == target
}

func jsonError(e *apiError) reply {
	status, code := e.status, e.code
	if status < http.StatusInternalServerError {
		status = http.StatusBadRequest
	}
	switch code {
	case "AccessDenied", codeThrottling, "MissingAuthenticationToken", "IncompleteSignature":
		code += "Exception"
	case "SignatureDoesNotMatch":
		code = "InvalidSignatureException"
	case invalidToken().code:
		code = "UnrecognizedClientException"
	}
	return jsonReply(status, code, map[string]string{"__type": code, "message": e.message})
}

func jsonReply(status int, code string, response any) reply {
	body, err := json.Marshal(response)
	if err != nil {
		return textReply(http.StatusInternalServerError, err.Error())
	}
	return reply{status: status, code: code, header: http.Header{"Content-Type": {jsonContentType}}, body: body}
}

func notFound(message string) *apiError {
	return refusal(http.StatusBadRequest, "ResourceNotFoundException", "%s", message)
}
