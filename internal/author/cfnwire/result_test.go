package cfnwire

import (
	"fmt"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/format/yamlx"
)

func TestWiringChecksTheInitMetadataThatConcernsIt(t *testing.T) {
	const source = `Resources:
  R:
    Type: AWS::EC2::Instance
    Properties:
      UserData: {"Fn::Base64": !Sub "#!/bin/sh\ncfn-init -s ${AWS::StackId} -r R"}
    Metadata:
      AWS::CloudFormation::Init:
        config:
          commands:
            a:
              command: |
                set -e
                yum install jq
  Other:
    Type: AWS::EC2::Instance
    Metadata: {"AWS::CloudFormation::Init": {config: {files: {/a: {}}}}}
    Properties:
      UserData: {"Fn::Base64": !Sub "#!/bin/sh\ncfn-init -s ${AWS::StackId} -r Other\ncfn-init -s ${AWS::StackId} -r Gone"}
`
	for line, want := range map[string]string{
		"cfn-init -s ${AWS::StackId} -r R":     "t:13 package-prompt",
		"true":                                 "t:13 package-prompt, t:7 init-not-run",
		"cfn-init -s ${AWS::StackId} -r Rr":    "t:5 init-not-found, t:13 package-prompt",
		"cfn-init -s ${AWS::StackId} -r Other": "t:13 package-prompt, t:16 init-invalid, t:7 init-not-run",
	} {
		request := signalling("R")
		request.UserData = yamlx.Keyed("Fn::Base64", yamlx.Keyed("Fn::Sub", &yamlx.Node{Text: "#!/bin/sh\n" + line + "\n"}))
		_, _, findings := Template("t", []byte(source), request)
		var got []string
		for _, f := range findings {
			if strings.HasPrefix(f.Rule, "init-") || f.Rule == "package-prompt" {
				got = append(got, fmt.Sprintf("%s:%d %s", f.File, f.Line, f.Rule))
			}
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s: want %s, got %v", line, want, got)
		}
	}
}
