// Package reference embeds the packages that create applies by default.
package reference

import (
	"embed"
	"io/fs"
)

//go:embed all:*/*
var files embed.FS

// FS returns a file system with one directory for each package.
func FS() fs.FS { return files }
