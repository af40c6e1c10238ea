package image

import (
	"cmp"
	"context"
	"debug/elf"
	_ "embed"
	"encoding/binary"
	"errors"
	"fmt"
	"runtime"
	"strings"

	"k8s.io/minikube/pkg/drivers/kic"
	"k8s.io/minikube/pkg/minikube/driver"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
)

//go:embed cpu.sh
var cpuScript string

// ErrCPUUnchecked says that only the real run can tell whether a cluster can run an image for another CPU.
var ErrCPUUnchecked = errors.New("`pulumi up` refuses it unless the new nodes can run it")

// cpu describes an architecture.
type cpu struct {
	// runsOn are the machines that need no emulator for it, as uname calls them. The first is the architecture itself.
	runsOn []string
	// The kernel chooses an emulator by these fields of a program's ELF header.
	machine elf.Machine
	class   elf.Class
	data    elf.Data
}

// cpus has the architectures by the names that images use.
var cpus = map[string]cpu{
	"386":     {[]string{"i686", "x86_64"}, elf.EM_386, elf.ELFCLASS32, elf.ELFDATA2LSB},
	"amd64":   {[]string{"x86_64"}, elf.EM_X86_64, elf.ELFCLASS64, elf.ELFDATA2LSB},
	"arm":     {[]string{"armv7l", "aarch64"}, elf.EM_ARM, elf.ELFCLASS32, elf.ELFDATA2LSB},
	"arm64":   {[]string{"aarch64"}, elf.EM_AARCH64, elf.ELFCLASS64, elf.ELFDATA2LSB},
	"ppc64le": {[]string{"ppc64le"}, elf.EM_PPC64, elf.ELFCLASS64, elf.ELFDATA2LSB},
	"riscv64": {[]string{"riscv64"}, elf.EM_RISCV, elf.ELFCLASS64, elf.ELFDATA2LSB},
	"s390x":   {[]string{"s390x"}, elf.EM_S390, elf.ELFCLASS64, elf.ELFDATA2MSB},
}

// architectureOf returns the name that images use for a machine, such as amd64 for x86_64.
func architectureOf(machine string) string {
	for architecture, c := range cpus {
		if c.runsOn[0] == machine {
			return architecture
		}
	}
	return machine
}

// cpuScriptArgs returns the arguments with which cpuScript asks about an architecture.
func cpuScriptArgs(architecture string) []string {
	c := cpus[architectureOf(architecture)]
	var order binary.ByteOrder = binary.LittleEndian
	if c.data == elf.ELFDATA2MSB {
		order = binary.BigEndian
	}

	// The fields that matter are in the same places in a 32-bit header.
	header := elf.Header64{Type: uint16(elf.ET_EXEC), Machine: uint16(c.machine), Version: uint32(elf.EV_CURRENT)}
	copy(header.Ident[:], elf.ELFMAG)
	header.Ident[elf.EI_CLASS] = byte(c.class)
	header.Ident[elf.EI_DATA] = byte(c.data)
	header.Ident[elf.EI_VERSION] = byte(elf.EV_CURRENT)
	encoded, _ := binary.Append(nil, order, header) // It fails only for a type with no fixed size.

	var escaped strings.Builder
	for _, b := range encoded {
		fmt.Fprintf(&escaped, `\x%02x`, b)
	}
	return append([]string{escaped.String()}, c.runsOn...)
}

// IsForAnotherCPU reports whether the image is for another architecture than this host's.
func (image *Image) IsForAnotherCPU() bool {
	return image.architecture != "" && architectureOf(image.architecture) != runtime.GOARCH
}

// CheckCPU fails if a running node can run the image neither by itself nor by emulation.
func CheckCPU(ctx context.Context, c *observe.Cluster, image *Image) error {
	if image.architecture == "" {
		return nil
	}
	for _, machine := range healthyMachines(c) {
		own, err := c.Machines.Shell(ctx, machine, cpuScript, cpuScriptArgs(image.architecture)...)
		if err != nil {
			return fmt.Errorf("asking the node %s about its CPU: %w", machine, err)
		}
		if own != "" {
			return image.wrongCPUError("the node "+machine, own)
		}
	}
	return nil
}

// CheckCPUOfPlanned is CheckCPU for a cluster that does not exist yet. It asks a container of the cluster's base image,
// which has the kernel that the nodes will have. It fails with ErrCPUUnchecked if the nodes are to be no containers, or
// if the engine has yet to get that image.
func CheckCPUOfPlanned(ctx context.Context, site *observe.Site, driverName, baseImage string, image *Image) error {
	unchecked := fmt.Errorf("the image %s is for %s, and this host is %s; %w",
		image.sourceName(), image.architecture, runtime.GOARCH, ErrCPUUnchecked)
	program := cmp.Or(driverName, driver.Docker)
	if !driver.IsKIC(program) {
		return unchecked
	}

	// minikube stores its own base image without the digest.
	baseTag, _, _ := strings.Cut(cmp.Or(baseImage, kic.BaseImage), "@")
	own, err := site.Engine(program).Run(ctx, container.Task{
		Image:   baseTag,
		NoPull:  true,
		Command: container.Bash(cpuScript, cpuScriptArgs(image.architecture)...),
	})
	if err != nil {
		return unchecked
	}
	if own != "" {
		return image.wrongCPUError("the container engine", own)
	}
	return nil
}

// wrongCPUError says that the image can't run in a place whose machine has that name in uname.
func (image *Image) wrongCPUError(place, machine string) error {
	own := architectureOf(strings.TrimSpace(machine))
	return fmt.Errorf("the image %s is for %s, but %s is %s and has no emulator for that; "+
		"build or pull it with `--platform linux/%s`, or install QEMU's emulators for Docker",
		image.sourceName(), image.architecture, place, own, own)
}
