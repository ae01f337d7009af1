package redact_test

import (
	"testing"

	"github.com/liftoff/liftoff/internal/base/redact"
)

func TestPasswordsOfCmdAndPowerShell(t *testing.T) {
	for line, want := range map[string]bool{
		`net user Administrator "Tr0ub4dor 3"`:                        true,
		`cmd.exe /c net user /add shop Tr0ub4dor`:                     true,
		`$admin.psbase.invoke("SetPassword", "Tr0ub4dor")`:            true,
		`$p = ConvertTo-SecureString 'Tr0ub4dor' -AsPlainText -Force`: true,
		`$p = "Tr0ub4dor" | ConvertTo-SecureString -AsPlainText`:      true,
		`$AdminPassword = "Tr0ub4dor"`:                                true,

		`net user Administrator /active:yes`:                    false,
		`net user /add shop`:                                    false,
		`net user shop $password /add`:                          false,
		`net user shop "%PASSWORD%"`:                            false,
		`net user shop * /add`:                                  false,
		`echo "the net user command failed"`:                    false,
		`$admin.SetPassword($password)`:                         false,
		`ConvertTo-SecureString "$fetched" -AsPlainText -Force`: false,
		`ConvertTo-SecureString '${Password}' -AsPlainText`:     false,
		`$password = (Get-SSMParameter -Name "db").Value`:       false,
		`$password = ""`:                                        false,
	} {
		if _, found := redact.Find(line + "\n"); found != want {
			t.Errorf("%s: found is %t", line, found)
		}
	}
}
