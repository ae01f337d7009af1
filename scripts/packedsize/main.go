// Command packedsize fails if an agent, as liftoff publish packs it, is too large a download.
// Its arguments are the folder that has the agent, and the architecture.
package main

import (
	"log"
	"os"

	"github.com/liftoff/liftoff/internal/author/agentfile"
)

func main() {
	if log.SetFlags(0); len(os.Args) != 3 {
		log.Fatal("usage: packedsize FOLDER ARCH")
	}
	program, err := agentfile.Find(os.Args[1], os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	size := len(program.Pack(func() { log.Print("Packing it") }))
	log.Printf("It is a download of %d bytes, and may have %d", size, agentfile.SizeGoal)
	if size > agentfile.SizeGoal {
		os.Exit(1)
	}
}
