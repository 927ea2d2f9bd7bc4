// Package owner has a program that root started run as the user who owns its data
// directory, so that whatever it makes there is that user's to open.
//
// Call [Become] before touching the directory.
package owner

import (
	"fmt"
	"os"
	"os/user"
	"strconv"
	"syscall"
)

// Privilege is what a command keeps of root's powers. Only Linux can keep any.
type Privilege int

// The privileges.
const (
	None Privilege = iota
	// Files is for reading and writing the paths that root names.
	Files
	// FilesHere is the same for the calling goroutine alone, which leaves the data
	// directory to [Unprivileged]. Its owner can put a link to any file there.
	FilesHere
	// LowPorts is for listening below port 1024.
	LowPorts
)

// Become gives up root for the owner of dir, for good. It does nothing if the program
// is not root's, or if dir is root's or is missing. To keep [Files] or [LowPorts] it
// starts the program afresh, with the same arguments and process ID, and does not return.
func Become(dir string, keep Privilege) error {
	if os.Geteuid() != 0 {
		return nil
	}
	info, err := os.Stat(dir)
	if err != nil {
		return nil //nolint:nilerr // The command says what is wrong with its directory, or makes it.
	}
	stat := info.Sys().(*syscall.Stat_t)
	if stat.Uid == 0 {
		return nil
	}
	who := identify(int(stat.Uid), int(stat.Gid))
	if err := who.assumeKeeping(keep); err != nil {
		return fmt.Errorf("becoming user %d, who owns %s: %w; run this command as that user", who.user, dir, err)
	}
	confined = keep == FilesHere
	return nil
}

// confined says that one goroutine has a privilege, on a thread that no other may use.
var confined bool

// Unprivileged runs work without [FilesHere].
func Unprivileged(work func() error) error {
	if !confined {
		return work()
	}
	done := make(chan error)
	go func() { done <- work() }()
	return <-done
}

// identity is a user as the kernel knows one.
type identity struct {
	user, group int
	groups      []int
}

// identify gives a user the groups that a service would have. One whom the system
// does not list, as in a container, has only the group given.
func identify(uid, gid int) identity {
	who := identity{user: uid, group: gid}
	account, err := user.LookupId(strconv.Itoa(uid))
	if err != nil {
		return who
	}
	who.group, _ = strconv.Atoi(account.Gid) // It is a number on every Unix.
	groups, _ := account.GroupIds()          // Without them the user can only do less.
	for _, text := range groups {
		if group, err := strconv.Atoi(text); err == nil {
			who.groups = append(who.groups, group)
		}
	}
	return who
}

// assume changes every thread.
func (i identity) assume() error {
	if err := syscall.Setgroups(i.groups); err != nil {
		return err
	}
	if err := syscall.Setgid(i.group); err != nil {
		return err
	}
	return syscall.Setuid(i.user)
}
