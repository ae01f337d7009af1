//go:build !linux

package container

import (
	"context"
	"net"
	"os"
	"syscall"
)

// Every entry point asks Available first, so these only let the package compile.

const poweroffSignal = syscall.SIGTERM

func kernelAvailable() error                                      { return errNotLinux }
func ownCgroup() (hierarchy, path string, err error)              { return "", "", errNotLinux }
func diesWithCaller() *syscall.SysProcAttr                        { return nil }
func viewAttributes() *syscall.SysProcAttr                        { return nil }
func keeperAttributes() *syscall.SysProcAttr                      { return nil }
func bornInto(*os.File) *syscall.SysProcAttr                      { return nil }
func kill(int, syscall.Signal) error                              { return errNotLinux }
func LockFile(context.Context, string) (*os.File, error)          { return nil, errNotLinux }
func openInRoot(_, _ string) (*os.File, error)                    { return nil, errNotLinux }
func listenIn(context.Context, int, string) (net.Listener, error) { return nil, errNotLinux }

func resume(*os.Process) {}
