package faults

import "syscall"

// dieWithTests leaves no process behind when the tests time out or are killed.
func dieWithTests() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
