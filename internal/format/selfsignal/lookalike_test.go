package selfsignal

import "testing"

func TestSignalsAndTheirLookalikes(t *testing.T) {
	const body = `'{"Status":"SUCCESS","UniqueId":"1"}'`
	for script, signals := range map[string]bool{
		`curl -f -X PUT -d '{"UniqueId":"web1"}' https://inventory.example.com/hosts`: false,
		`curl -f -X PUT -d ` + body + ` https://inventory.example.com/hosts`:          false,
		"# UniqueId of the host\ncurl -f -T /var/log/app.log \"$UPLOAD_URL\"":         false,

		`curl -fsSX PUT --data-binary ` + body + ` "$H"`:                             true,
		`curl -fsST body.json https://cloudformation-waitcondition-a.s3.example/b`:   true,
		`sudo $SHELL -c 'cfn-signal -e 0 --stack s --resource G'`:                    true,
		`bash --rcfile /x -c 'cfn-signal -e 0 --stack s --resource G'`:               true,
		`sudo -Eiu root cfn-signal https://cloudformation-waitcondition-a.example/b`: true,
	} {
		if got := len(CallsIn([]byte("#!/bin/bash\n"+script+"\n"))) > 0; got != signals {
			t.Errorf("%s: signals is %t", script, got)
		}
	}
}
