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
	// LowPorts is for listening below port 1024.
	LowPorts
)

// Become gives up root for the owner of dir, for good. It does nothing if the program
// is not root's, or if dir is root's or is missing. To keep a privilege it starts the
// program afresh, with the same arguments and process ID, and does not return.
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
	return nil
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
