package cluster

import (
	"bytes"
	"context"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"strings"
)

// elfMachines has the architectures that kind's nodes run on.
func elfMachines() map[string]elf.Machine {
	return map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64}
}

// Architecture returns that of the engine's machine, which need not be ours, as images name it.
// It returns nothing for one that it does not know.
func (e *Engine) Architecture(ctx context.Context) (string, error) {
	format := "{{.Architecture}}"
	if e.program == "podman" {
		format = "{{.Host.Arch}}"
	}
	out, err := e.run(ctx, "info", "--format", format)
	if err != nil {
		return "", fmt.Errorf("asking %s for its architecture: %w", e.program, err)
	}
	// Docker and nerdctl use the kernel's names.
	names := map[string]string{
		"x86_64": "amd64", "amd64": "amd64", "aarch64": "arm64", "arm64": "arm64",
		"ppc64le": "ppc64le", "s390x": "s390x", "riscv64": "riscv64",
	}
	return names[strings.TrimSpace(out)], nil
}

// emulationScript runs the file on its input, and prints the exit code. Rosetta and QEMU are registered with the
// kernel, for all containers, by the first bytes of a program. So a header alone is enough: the emulator refuses it
// in its own way, and with no emulator bash gives 126, or 127 if the container cannot see the emulator's file.
const emulationScript = `
program=$(mktemp -p /kind)
cat >"$program"
chmod +x "$program"
"$program" >/dev/null 2>&1 && code=0 || code=$?
rm "$program"
echo "$code"`

// NodeEmulates reports whether a running cluster can run the images of an architecture that is not its own.
func (e *Engine) NodeEmulates(ctx context.Context, name, architecture string) (bool, error) {
	return e.emulates(ctx, architecture, "exec", "-i", controlPlane(name), "bash")
}

// ImageEmulates is NodeEmulates for a cluster that is yet to be made, and whose image the engine has.
func (e *Engine) ImageEmulates(ctx context.Context, c *Config, architecture string) (bool, error) {
	image, err := nodeImageName(e.program, c.cluster.Nodes[0].Image)
	if err != nil {
		return false, err
	}
	return e.emulates(ctx, architecture, "run", "--rm", "-i", "--network=none", "--entrypoint=bash", image)
}

func (e *Engine) emulates(ctx context.Context, architecture string, shell ...string) (bool, error) {
	machine, known := elfMachines()[architecture]
	if !known {
		return false, nil
	}
	out, err := e.runWithInput(ctx, elfHeader(machine), append(shell, "-ec", emulationScript)...)
	if err != nil {
		return false, fmt.Errorf("finding out whether %s emulates %s: %w", e.program, architecture, err)
	}
	code := strings.TrimSpace(out)
	return code != "126" && code != "127", nil
}

func elfHeader(machine elf.Machine) []byte {
	header := elf.Header64{Type: uint16(elf.ET_EXEC), Machine: uint16(machine), Version: uint32(elf.EV_CURRENT)}
	copy(header.Ident[:], elf.ELFMAG)
	header.Ident[elf.EI_CLASS] = byte(elf.ELFCLASS64)
	header.Ident[elf.EI_DATA] = byte(elf.ELFDATA2LSB)
	header.Ident[elf.EI_VERSION] = byte(elf.EV_CURRENT)
	var text bytes.Buffer
	_ = binary.Write(&text, binary.LittleEndian, header) // A buffer takes any value of a fixed size.
	return text.Bytes()
}
