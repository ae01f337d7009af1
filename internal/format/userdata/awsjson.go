package userdata

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/liftoff/liftoff/internal/base/textfile"
)

// AWSJSONHint goes with any error of UserData.
const AWSJSONHint = "use describe-instance-attribute --attribute userData, or describe-launch-template-versions --versions '$Latest'"

type launchData struct{ UserData string }

// reply has the fields of each command that returns user data.
type reply struct {
	InstanceID             string `json:"InstanceId"`
	UserData               struct{ Value string }
	LaunchTemplateData     *launchData
	LaunchTemplateVersions []struct{ LaunchTemplateData launchData }
	LaunchConfigurations   []launchData
}

// FromAWSJSON decodes the user data in a reply, or in the one string that --query
// picks from it. wrapped is false for any other file.
func FromAWSJSON(file []byte) (userData []byte, wrapped bool, err error) {
	text := bytes.TrimSpace(textfile.Decode(file))
	var found []string
	var r reply
	var queried string
	switch {
	case bytes.HasPrefix(text, []byte(`"`)) && json.Unmarshal(text, &queried) == nil:
		found = append(found, queried)
	case !bytes.HasPrefix(text, []byte("{")) || json.Unmarshal(text, &r) != nil:
		return nil, false, nil
	case r.InstanceID != "" || r.UserData.Value != "":
		found = append(found, r.UserData.Value)
	case r.LaunchTemplateData != nil:
		found = append(found, r.LaunchTemplateData.UserData)
	case r.LaunchTemplateVersions == nil && r.LaunchConfigurations == nil:
		return nil, false, nil
	}
	for _, version := range r.LaunchTemplateVersions {
		found = append(found, version.LaunchTemplateData.UserData)
	}
	for _, configuration := range r.LaunchConfigurations {
		found = append(found, configuration.UserData)
	}

	if len(found) > 1 {
		return nil, true, fmt.Errorf("this reply describes %d versions, and only one can be read at a time", len(found))
	} else if len(found) == 0 || found[0] == "" {
		return nil, true, errors.New("this reply holds no user data")
	}
	if userData, err = base64.StdEncoding.DecodeString(found[0]); err != nil {
		return nil, true, errors.New("the user data in this reply is not base64")
	}
	return userData, true, nil
}
