package build

import (
	"strings"
	"testing"
)

func TestTerraformTemplateIsNoPart(t *testing.T) {
	for name, refused := range map[string]bool{"boot.sh.tftpl": true, "dir/boot.tpl": true, "boot.sh": false, "part[0]/boot.sh.tpl": false} {
		result := Files([]File{{Name: name, Data: []byte("#!/bin/sh -e\necho \"${PATH}\"\n")}}, Options{}, Refuse)
		if strings.Contains(result.Findings.String(), "unrendered-terraform-template") != refused || result.Findings.HasErrors() != refused {
			t.Errorf("%s: want refused %v, got %s", name, refused, result.Findings)
		}
	}
}
