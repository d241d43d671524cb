// Command idpbuilder turns a machine with a container engine into an internal developer platform.
package main

import (
	"os"

	"github.com/idpbuilder/idpbuilder/pkg/cli"
)

func main() { os.Exit(cli.Main()) }
