// Package testbed holds the tests that keep the testbed's stand-ins in step with the manifests
// that the project ships. The testbed itself is the script beside this file: see docs/testing.md.
package testbed
