package owner

import (
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

var capabilities = map[Privilege]uintptr{Files: unix.CAP_DAC_OVERRIDE, FilesHere: unix.CAP_DAC_OVERRIDE, LowPorts: unix.CAP_NET_BIND_SERVICE}

// assumeKeeping follows capabilities(7). A capability is one thread's, and an ambient
// one outlasts exec, after which every thread has it. Go starts no thread from a locked one.
func (i identity) assumeKeeping(keep Privilege) error {
	capability, keeps := capabilities[keep]
	if !keeps {
		return i.assume()
	}
	runtime.LockOSThread()
	if err := unix.Prctl(unix.PR_SET_KEEPCAPS, 1, 0, 0, 0); err != nil {
		return err
	}
	program, err := os.Executable()
	if err != nil {
		return err
	}
	if err := i.assume(); err != nil {
		return err
	}
	// The program may lie where only root can reach it, so this thread keeps that power until exec.
	held := uint32(1)<<capability | 1<<unix.CAP_DAC_OVERRIDE
	sets := [2]unix.CapUserData{{Effective: held, Permitted: held, Inheritable: 1 << capability}}
	if err := unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0]); err != nil || keep == FilesHere {
		return err
	}
	if err := unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_RAISE, capability, 0, 0); err != nil {
		return err
	}
	return unix.Exec(program, os.Args, os.Environ())
}
