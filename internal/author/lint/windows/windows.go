// Package windows checks user data for Windows: its envelope, its size and its signals.
// Neither cmd nor PowerShell is parsed, so their scripts are read by the line.
package windows

import (
	"bytes"
	"slices"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/format/ec2launch"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

// SecretHint says how a secret reaches Windows, where there is no agent to fetch it.
const SecretHint = "keep it in Secrets Manager or Parameter Store, and fetch it in the script with Get-SECSecretValue or Get-SSMParameter"

// Check takes what [ec2launch.Is] accepts. It also returns the decoded text, for the search for secrets that all user data gets.
func Check(data []byte, locate yamlx.Locator) (text []byte, findings diag.Findings) {
	document, findings := ec2launch.Read(data, locate)
	if document.Text == nil {
		return nil, findings
	}
	for _, at := range document.Passwords {
		findings = append(findings, rule.PlainPassword.At(at, "use a password of type random", "a password is in the user data, where it is not secret"))
	}
	for _, script := range document.Scripts {
		findings = append(findings, checkStatuses(script)...)
	}
	return document.Text, slices.Concat(checkPacking(textfile.Decode(data), locate(1, 0)), findings)
}

func checkPacking(data []byte, at diag.Position) diag.Findings {
	var findings diag.Findings
	whole := userdata.Unwrap(data)
	switch {
	case whole.Gzipped:
		return diag.Findings{rule.RefusedByTarget.AsWarning().At(at, "leave it uncompressed", "gzip is for cloud-init, and EC2Launch may not undo it")}
	case !bytes.Equal(whole.Text, data):
		findings = append(findings, rule.Base64UserData.At(at, "encode user data once: most tools do it for you", "the user data is still base64, in which EC2Launch may find nothing to run"))
	}
	if size := len(whole.Text); size > mime.MaxSize {
		findings = append(findings, rule.TooLarge.At(at, "keep the script in S3, and fetch it with Read-S3Object", "the user data is %d bytes, and EC2 takes %d", size, mime.MaxSize))
	}
	return findings
}
