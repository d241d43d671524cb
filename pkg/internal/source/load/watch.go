package load

// Ignored returns the test of whether Git's rules keep a path below root from being published.
// The test reads each file of rules once, and is for one goroutine.
func Ignored(root string) func(name string, isDir bool) bool {
	return ignorers{}.of(root, root).ignores
}
