// Command program uses liftoff as a library, from another module.
package main

import (
	"context"
	"log"
	"os"

	"github.com/liftoff/liftoff/compose"
	"github.com/liftoff/liftoff/signal"
)

func main() {
	script := compose.File{Name: "hello.sh", Data: []byte("#!/bin/sh\necho hello\n")}
	userData, findings := compose.Files([]compose.File{script}, compose.Options{})
	if userData == nil {
		log.Fatal(findings)
	}
	os.Stdout.Write(userData)

	stack := signal.Stack{Name: "web", Resource: "WebGroup"}
	if err := signal.New(signal.Options{}).Send(context.Background(), signal.Signal{Status: signal.Success}, stack); err != nil {
		log.Fatal(err)
	}
}
