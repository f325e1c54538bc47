//go:build !linux

package main

func shedStartupPages() {}
