// Package custom embeds the optional packages that -p builtin:NAME installs.
package custom

import (
	"embed"
	"io/fs"
)

//go:embed all:*/*
var files embed.FS

// FS returns a file system with one directory for each package.
func FS() fs.FS { return files }
