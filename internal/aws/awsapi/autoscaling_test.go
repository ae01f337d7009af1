package awsapi

import "testing"

func TestShortfall(t *testing.T) {
	for name, c := range map[string]struct {
		group Group
		want  int
	}{
		"launching counts":           {Group{Desired: 3, Members: []Member{{State: "InService"}, {State: "Pending:Wait"}}}, 1},
		"leaving and standby do not": {Group{Desired: 2, Members: []Member{{State: "Terminating:Wait"}, {State: "Detaching"}, {State: "Standby"}}}, 2},
		"weights":                    {Group{Desired: 6, Members: []Member{{Weight: 4}, {Weight: 4}}}, 0},
		"sized by CPUs":              {Group{Desired: 16, DesiredType: "vcpu", Members: []Member{{}}}, 0},
	} {
		if got := c.group.Shortfall(); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}
