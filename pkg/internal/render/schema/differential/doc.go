// Package differential gives mutations of valid manifests to validate and to a real API server, and requires
// the same verdict. `make test` runs it. Without the programs that hack/test installs, it is skipped.
package differential
