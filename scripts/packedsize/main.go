// Command packedsize fails if an agent, as liftoff publish packs it, is too large a download.
package main

import (
	"fmt"
	"os"

	"github.com/liftoff/liftoff/internal/author/agentfile"
	"github.com/liftoff/liftoff/internal/base/lzma"
)

func main() {
	for _, name := range os.Args[1:] {
		program, err := os.ReadFile(name)
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		size := len(lzma.Compress(program))
		fmt.Fprintf(os.Stderr, "It is a download of %d bytes, and may have %d\n", size, agentfile.SizeGoal)
		if size > agentfile.SizeGoal {
			os.Exit(1)
		}
	}
}
