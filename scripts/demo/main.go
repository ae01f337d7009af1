// Command demo shows one stack completing and one failing. It runs the real
// liftoff commands against loopback stand-ins for AWS, in a temporary folder.
package main

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/liftoff/liftoff/internal/cli"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
)

const example = "examples/steps/liftoff.yaml"

func main() {
	// The demo runs itself under this name, which spares it a second build.
	if os.Args[0] == "liftoff" {
		os.Exit(cli.Main(os.Args))
	}
	if err := demo(); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func demo() error {
	if runtime.GOOS != "linux" {
		return errors.New("the agent runs only on Linux")
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	fmt.Println("== A healthy boot")
	if err := launch(ctx, "8080", fakeaws.CreateComplete); err != nil {
		return err
	}
	fmt.Println("\n== The same spec, with a bad parameter")
	return launch(ctx, "eighty", fakeaws.RollbackComplete)
}

func launch(ctx context.Context, port string, want fakeaws.Status) error {
	root, err := os.MkdirTemp("", "liftoff-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(root)

	cloud := fakeaws.New(fakeaws.Config{})
	stack := cloud.CreateStack(fakeaws.StackConfig{Name: "web", Resources: []fakeaws.Resource{{LogicalID: "WebGroup"}}})
	instance := cloud.Launch(fakeaws.InstanceConfig{Stack: stack})
	server := httptest.NewServer(instance)
	defer server.Close()
	shell := shell{env: append(fakeaws.Env(server.URL), "PATH="+os.Getenv("PATH")), temp: root}

	built := filepath.Join(root, "user-data")
	if err := shell.liftoff(ctx, "build", example, "--set", "AWS::StackId=web", "--set", "Port="+port, "-o", built); err != nil {
		return err
	}
	userData, err := os.ReadFile(built)
	if err != nil {
		return err
	}
	instance.SetUserData(userData)
	if err := shell.liftoff(ctx, "agent", "--root", root); err != nil {
		return err
	}
	// Its exit status is the verdict, which the stack confirms below.
	_ = shell.liftoff(ctx, "status", "--root", root)

	got, err := stack.Wait(ctx)
	fmt.Println("\nStack events")
	for _, event := range stack.Events() {
		fmt.Println(strings.TrimRight(fmt.Sprintf("  %-8s %-20s %s", event.LogicalID, event.Status, event.Reason), " "))
	}
	if err == nil && got != want {
		err = fmt.Errorf("the stack is %s, not %s", got, want)
	}
	return err
}

type shell struct {
	env  []string
	temp string
}

// liftoff shows a command and its result, and its messages only if it fails.
func (s shell) liftoff(ctx context.Context, args ...string) error {
	fmt.Println("$ liftoff", strings.ReplaceAll(strings.Join(args, " "), s.temp, "$TMP"))
	var messages strings.Builder
	cmd := exec.CommandContext(ctx, "/proc/self/exe", args...)
	cmd.Args[0], cmd.Env, cmd.Stdout, cmd.Stderr = "liftoff", s.env, os.Stdout, &messages
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("liftoff %s: %w\n%s", args[0], err, &messages)
	}
	return nil
}
