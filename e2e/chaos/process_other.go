//go:build !linux

package main

import "syscall"

func childAttributes(*account) *syscall.SysProcAttr { return nil }
