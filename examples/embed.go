// Package examples embeds the example that `idpbuilder package init` starts from.
package examples

import (
	"embed"
	"io/fs"
)

//go:embed hello
var files embed.FS

// FS returns a file system with the directory hello.
func FS() fs.FS { return files }
