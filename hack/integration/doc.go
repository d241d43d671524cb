// Package integration tests the command line against a real API server with no nodes, and a scripted Argo CD.
// `make test` runs it. Without the programs that hack/test installs, it is skipped.
package integration
