// Package e2e holds the cluster tests, which use the built binary as a user would. See docs/testing.md.
package e2e
