package testbed

// Program is one that no recipe can get. The cluster tests take it from a path, and publish it
// in the shape of its real image.
type Program struct {
	// Variable is the environment variable with the path of a static build for linux/amd64.
	Variable string
	// Image is the published image, and Path is where that has the program.
	Image, Path string
	// Config is how that image runs, as flags of crane mutate.
	Config []string
}

// Flagd describes flagd.
func Flagd() Program {
	return Program{
		Variable: "E2E_FLAGD",
		Image:    "ghcr.io/open-feature/flagd:v0.16.1",
		Path:     "/flagd-build",
		Config:   []string{"--entrypoint=/flagd-build", "--user=65532:65532", "--workdir=/"},
	}
}

// Metacontroller describes Metacontroller.
func Metacontroller() Program {
	return Program{
		Variable: "E2E_METACONTROLLER",
		Image:    "ghcr.io/metacontroller/metacontroller:v4.17.2",
		Path:     "/usr/bin/metacontroller",
		Config:   []string{"--cmd=/usr/bin/metacontroller", "--user=nonroot:nonroot"},
	}
}
