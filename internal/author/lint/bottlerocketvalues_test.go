package lint_test

import (
	"strings"
	"testing"
)

func TestBottlerocketValues(t *testing.T) {
	const (
		sysctl, container = "[settings.kernel.sysctl]\n", "[settings.bootstrap-containers.setup]\n"
		invalid           = "invalid-bottlerocket"
	)
	for _, c := range []struct{ text, want, says string }{
		{sysctl + "\"vm.max_map_count\" = \"262144\"\n\"net/ipv4/conf/eth0.1/rp_filter\" = \"0\"", "", ""},
		{sysctl + `"vm.max_map_count" = 262144`, invalid, "value in quotes"},
		{sysctl + `vm.max_map_count = "262144"`, invalid, "whole name"},
		{sysctl + `"/proc/sys/vm/swappiness" = "1"`, invalid, "name"},
		{container + "source = \"a.example/b:1\"\nmode = \"once\"\nessential = true\nuser-data = \"dHJ1ZQo=\"", "", ""},
		{container + `mode = "onec"`, invalid, `"once"`},
		{container + `mode = true`, invalid, "always"},
		{container + `essential = "true"`, invalid, "without quotes"},
		{container + `user-data = "echo hello"`, invalid, "base64"},
		{container + `user-data = "dHJ1\nZQo="`, invalid, "one line"},
		{container + `user_data = "dHJ1ZQo="`, invalid, "write user-data"},
		{"[settings.bootstrap-containers]\nsource = \"a.example/b:1\"", invalid, "NAME"},
		{"[settings.host-containers.admin]\nenabled = \"true\"", invalid, "without quotes"},
		{"[settings.bootstrap-commands.a]\ncommands = [\"apiclient\", \"reboot\"]", invalid, "list of lists"},
		{"[settings.bootstrap-commands.a]\ncommands = [[\"apiclient\", \"reboot\"]]\nmode = \"off\"", "", ""},
		{"[settings.kubernetes.eviction-hard]\n\"memory.availible\" = \"15%\"", invalid, "memory.available"},
		{"[settings.kubernetes.kube-reserved]\nmemory = \"1GB\"", invalid, "1Gi"},
		{settings + "image-gc-low-threshold-percent = \"80\"\nimage-gc-high-threshold-percent = 70", invalid, "not below"},
		{settings + "image-gc-low-threshold-percent = 50\nimage-gc-high-threshold-percent = \"70\"", "", ""},
	} {
		got, findings := verdict(c.text+"\n", anywhere)
		if got != c.want || !strings.Contains(findings.String(), c.says) || got != "" && findings[0].Line != 2 {
			t.Errorf("%s\nwant %q on line 2, saying %q, got\n%s", c.text, c.want, c.says, findings)
		}
	}
}
