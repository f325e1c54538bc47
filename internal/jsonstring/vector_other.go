//go:build !amd64

package jsonstring

var hasVectors = false

func skipVectors(string) int { return 0 }
