package cfnhup

import (
	"os"
	"strings"

	"github.com/liftoff/liftoff/internal/base/redact"
)

// shortestSecret keeps a setting such as "token": "no" from masking every "no".
const shortestSecret = 4

// secretsIn lists the strings of metadata and of the environment that are named like secrets,
// such as a password of AWS::CloudFormation::Authentication, or the content of a file id_rsa.
func secretsIn(values ...value) (secrets []string) {
	var walk func(name string, node any)
	walk = func(name string, node any) {
		switch node := node.(type) {
		case string:
			if len(node) >= shortestSecret && node != "true" && node != "false" && redact.IsName(name) {
				secrets = append(secrets, node)
			}
		case []any:
			for _, item := range node {
				walk(name, item)
			}
		case map[string]any:
			for key, member := range node {
				if key == "content" {
					key = name
				}
				walk(key, member)
			}
		}
	}
	for _, v := range values {
		walk("", v.decoded())
	}
	for _, entry := range os.Environ() {
		if name, text, _ := strings.Cut(entry, "="); name != "PWD" && name != "OLDPWD" {
			walk(name, text)
		}
	}
	return secrets
}
