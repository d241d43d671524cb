// Package limit bounds the memory and the time of a process that runs a user's templates.
//
// Go can neither stop a goroutine nor survive a failed allocation, so such work needs a process of its own.
// The watch is kept from outside: the collector can stop every goroutine while one of them fills gigabytes.
package limit

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

// Variable names the environment variable that multiplies every limit, for sources that really are so large.
const Variable = "IDPBUILDER_RENDER_LIMITS"

const (
	// maxMemory is for a process and its children together.
	maxMemory int64 = 640 << 20
	// maxProcessorTime is for each of them. It leaves out waiting, so a busy machine refuses no more than an idle one.
	maxProcessorTime = 10 * time.Second
	// maxTime is Argo CD's default limit on a run of a tool. It ends a process that starts one child after another.
	maxTime = 90 * time.Second

	// memoryInterval is short enough that a process fills only some tens of megabytes between two looks.
	memoryInterval = 10 * time.Millisecond
	// fullInterval is longer, since all the system's processes are read to find a child.
	fullInterval = 250 * time.Millisecond
)

// Scaled returns a limit as Variable changes it.
func Scaled[T ~int64](limit T) T {
	if factor, err := strconv.ParseFloat(os.Getenv(Variable), 64); err == nil && factor > 0 {
		return T(float64(limit) * min(factor, 1000))
	}
	return limit
}

// Fit tunes this process to be watched.
func Fit() {
	// Garbage is collected before it would count, with room for the program's own pages.
	debug.SetMemoryLimit(Scaled(maxMemory) / 8 * 7)
	// A worker keeps little, so by default it would collect several times in each small chart.
	debug.SetGCPercent(400)
	// The work is serial, and on more threads the collector would only spend more processor time.
	runtime.GOMAXPROCS(2)
}

// Watch returns the first limit that a process or its children pass from now on, or "" once ctx has ended.
func Watch(ctx context.Context, pid int) (passed string) {
	watched := &process.Process{Pid: int32(pid)}
	memory, processor, total := Scaled(maxMemory), Scaled(maxProcessorTime), Scaled(maxTime)
	memoryLooks, fullLooks, timeout := time.Tick(memoryInterval), time.Tick(fullInterval), time.After(total)
	family := []*process.Process{watched}
	// Time counts from the first look at a process, so that the usual short task needs none.
	began := map[int32]float64{}
	for {
		select {
		case <-ctx.Done():
			return ""
		case <-timeout:
			return total.String()
		case <-memoryLooks:
			if resident(family) > memory {
				return fmt.Sprintf("%d MiB of memory", memory>>20)
			}
		case <-fullLooks:
			family = append(childrenOf(watched), watched)
			for _, member := range family {
				times, err := member.Times()
				if err != nil {
					continue // It has ended.
				}
				spent := times.User + times.System
				if first, seen := began[member.Pid]; !seen {
					began[member.Pid] = spent
				} else if spent-first > processor.Seconds() {
					return fmt.Sprintf("%s of processor time", processor)
				}
			}
		}
	}
}

// resident returns the memory of the processes that are still running.
func resident(processes []*process.Process) (bytes int64) {
	for _, p := range processes {
		if memory, err := p.MemoryInfo(); err == nil {
			bytes += int64(memory.RSS)
		}
	}
	return bytes
}

// childrenOf leaves out those that are older than the process:
// on Windows an orphan keeps its parent's ID, which a new process may be given.
func childrenOf(parent *process.Process) []*process.Process {
	began, err := parent.CreateTime()
	if err != nil {
		return nil
	}
	children, _ := parent.Children() // It fails when there are none.
	return slices.DeleteFunc(children, func(child *process.Process) bool {
		created, err := child.CreateTime()
		return err != nil || created < began
	})
}

// KillChildren ends the processes that one has started, which would otherwise outlive it unwatched.
func KillChildren(pid int) {
	for _, child := range childrenOf(&process.Process{Pid: int32(pid)}) {
		_ = child.Kill() // It may have ended already.
	}
}

// Crashed returns the limit at which the Go runtime ended a process, given its stderr, or else "".
// That happens when the system allows less than we do, as under ulimit -v.
func Crashed(stderr string) string {
	if regexp.MustCompile(`fatal error: .*(out of memory|cannot allocate memory|stack overflow)`).MatchString(stderr) {
		return "the memory that the system allows"
	}
	return ""
}
