package lint_test

import (
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/author/lint"
	"github.com/liftoff/liftoff/internal/author/nodeconfig"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

func TestLinesThatEndInCRAloneAreNamed(t *testing.T) {
	for input, line := range map[string]int{
		"#!/bin/sh\rset -e\rmkdir /a\r":           1,
		"# A spec.\rversion: 1\r":                 1,
		"#cloud-config\rpackages: [a]\rb: c: d\r": 3,
	} {
		findings := lint.UserDataFor([]byte(input), yamlx.InFile("f"), nodeconfig.Launch{})
		if len(findings) != 1 || findings[0].Line != line || !strings.Contains(findings[0].Message+findings[0].Hint, " alone") {
			t.Errorf("%q: got %v", input, findings)
		}
	}
}
