// Package e2e tests the built program as its users run it, with real clients and servers.
package e2e
