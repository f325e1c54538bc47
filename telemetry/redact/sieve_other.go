//go:build !amd64

package redact

const hasVectors = false

func sift(*triggerTable, string) (at int, found bool) { return 0, false }
