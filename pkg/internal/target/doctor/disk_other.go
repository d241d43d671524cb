//go:build !linux

package doctor

// freeSpace cannot see into the engine's virtual machine.
func freeSpace(string) (bytes int64, known bool) { return 0, false }
