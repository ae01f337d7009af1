package compose_test

import (
	"fmt"
	"testing/fstest"

	"github.com/liftoff/liftoff/compose"
	"github.com/liftoff/liftoff/mime"
)

func ExampleFiles() {
	userData, findings := compose.Files([]compose.File{
		{Name: "setup.sh", Data: []byte("#!/bin/sh\necho first\n")},
		{Name: "app.sh", Data: []byte("#!/bin/sh\necho second\n")},
	}, compose.Options{})
	if err := findings.Err(); err != nil {
		fmt.Println(err)
		return
	}
	document, _ := mime.Read(userData)
	for _, part := range document.Parts {
		fmt.Println(part.Name)
	}
	// Output:
	// 01-setup.sh
	// 02-app.sh
}

func ExampleSpec() {
	spec := compose.File{Name: "web.yaml", Data: []byte("version: 1\nparts: [instal.sh]\n")}
	folder := fstest.MapFS{"install.sh": {Data: []byte("#!/bin/sh\n")}}
	_, findings := compose.Spec(spec, folder, compose.Options{})
	fmt.Print(findings)
	// Output:
	// web.yaml:2:9: error: cannot read "instal.sh": there is no such file [unreadable-file]
	//   hint: did you mean "install.sh"?
}

func ExampleLint() {
	userData := compose.File{Name: "user-data", Data: []byte("#cloud-config\nrun_cmd: [date]\n")}
	for _, finding := range compose.Lint(userData, compose.Options{}) {
		fmt.Println(finding.Position, finding.Severity, finding.Hint)
	}
	// Output: user-data:2:1 error did you mean "runcmd"?
}
