//go:build !linux

package main

func shedProgramPages() {}
