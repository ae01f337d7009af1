// Command packagents stores the packed form of each agent in a folder beside it, so that
// whoever gets the folder need not wait for the packing. Its argument is the folder.
package main

import (
	"errors"
	"io/fs"
	"log"
	"os"
	"path/filepath"

	"github.com/liftoff/liftoff/internal/author/agentfile"
	"github.com/liftoff/liftoff/internal/format/plan"
)

func main() {
	if log.SetFlags(0); len(os.Args) != 2 {
		log.Fatal("usage: packagents FOLDER")
	}
	for _, arch := range []string{"amd64", "arm64"} {
		program, err := agentfile.Find(os.Args[1], arch)
		if errors.Is(err, fs.ErrNotExist) {
			log.Printf("There is no agent for %s, so none of its instances can download one", arch)
			continue
		}
		if err == nil {
			err = packBeside(program)
		}
		if err != nil {
			log.Fatal(err)
		}
	}
}

// packBeside writes where [agentfile.Program.Pack] looks first.
func packBeside(program *agentfile.Program) error {
	packed := program.Pack(func() { log.Print("Packing the agent for ", program.Arch) })
	folder := filepath.Join(filepath.Dir(program.Path), "packed", plan.Digest(program.Data))
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(folder, plan.Digest(packed)+plan.PackedSuffix), packed, 0o644)
}
