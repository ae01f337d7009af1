package compose_test

import (
	"bytes"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/liftoff/liftoff/compose"
)

func configFolder(configs ...string) fstest.MapFS {
	folder := fstest.MapFS{"run.sh": {Data: []byte("#!/bin/sh -e\ntrue\n")}}
	for i, config := range configs {
		if !strings.HasPrefix(config, "#") {
			config = "#cloud-config\n" + config
		}
		folder[string(rune('a'+i))] = &fstest.MapFile{Data: []byte(config + "\n")}
	}
	return folder
}

func TestBuildRefusesWorkThatNoModuleDoes(t *testing.T) {
	const cluster = "cluster: {name: a, endpoint: 'https://a', certificate_authority: YQ==, service_cidr: 10.100.0.0/16}"
	folder := configFolder("packages: [jq]", "cloud_final_modules: [[scripts-user, always]]", "cloud_final_modules: [package-update-upgrade-install]")
	for body, want := range map[string]string{
		"parts: [a]":            "",
		"parts: [b, run.sh]":    "",
		"parts: [a, b, c]":      "",
		"parts: [a, b]":         "a:2:1: error: packages does nothing",
		"parts: [a, c, run.sh]": "c:2:22: error: this replaces the image's cloud_final_modules",
		"parts: [b]\nfiles: [{source: a, path: /a, owner: root}]":                     "error: write_files with defer does nothing",
		"parts: [a]\ntarget: eks-managed":                                             "a:2:1: error: on EKS's Amazon Linux, packages does nothing",
		"parts: [a]\ntarget: karpenter":                                               "a:2:1: error: on EKS's",
		"parts: [a]\neks: {" + cluster + "}":                                          "a:2:1: error: on EKS's",
		"parts: [a]\ntarget: eks-managed\neks: {custom_image: true, " + cluster + "}": "a:2:1: warning: on EKS's",
		"parts: [a]\ntarget: karpenter\nallow: [module-not-run]":                      "",
	} {
		expectFinding(t, folder, body, want)
	}
}

func TestBuildGivesAPowerStateItsCondition(t *testing.T) {
	folder := configFolder("power_state: {mode: reboot}", "power_state: {condition: test -e /a}", "power_state: {delay: now}",
		"## template: jinja\n#cloud-config\nmerge_how: list(append)+dict(no_replace,recurse_list)+str()\npower_state: {condition: '{{ v1.region }}'}")
	const repaired = "a:2:1: note: repaired: power_state gets condition: true"
	for body, want := range map[string]string{
		"parts: [a]":                      repaired,
		"parts: [a]\ntarget: eks-managed": repaired,
		"parts: [a, b]":                   "",
		"parts: [c]":                      "",
		"parts: [a, d]":                   "a:2:1: warning: on Amazon Linux 2023",
		"parts: [a]\nallow: [power-state-cancelled]": "",
	} {
		expectFinding(t, folder, body, want)
		built, _ := compose.Spec(specFile(body), folder, compose.Options{})
		if bytes.Contains(built, []byte("condition: true")) != (want == repaired) {
			t.Errorf("%s gave\n%s", body, built)
		}
	}
}
