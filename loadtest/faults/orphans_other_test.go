//go:build !linux

package faults

import "syscall"

// dieWithTests can do nothing here: only Linux ties a process's life to its parent's.
func dieWithTests() *syscall.SysProcAttr { return &syscall.SysProcAttr{} }
