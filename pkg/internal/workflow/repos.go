package workflow

// Repos are the flags for repositories. What is nil was not given, and what is empty undoes an earlier run's.
type Repos struct {
	// Dirs are the working copies.
	Dirs []string
}
