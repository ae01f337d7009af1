// Command liftoff composes EC2 user data, sees the boot through on the
// instance, and tells CloudFormation the truth about it.
package main

import (
	"os"

	"github.com/liftoff/liftoff/internal/cli"
)

func main() {
	os.Exit(cli.Main(os.Args))
}
