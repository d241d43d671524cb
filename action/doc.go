// Package action holds the tests of the GitHub Action in this directory, and of the GitLab job in docs/ci.md.
package action
