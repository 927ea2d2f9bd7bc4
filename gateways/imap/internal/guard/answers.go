package guard

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/emersion/go-imap/v2"
)

// Quota is an account's room, in bytes.
type Quota struct{ Used, Limit int64 }

// private reports whether a password would be safe from others.
func (c *Conn) private(s state) bool { return s.secure || c.config.Door.Loopback }

func (c *Conn) mayStartTLS(s state) bool {
	return c.config.Door.TLS != nil && !s.secure && !s.loggedIn
}

func (c *Conn) capabilities(s state) string {
	all := slices.Concat(c.config.Capabilities, []string{"LITERAL+", "ID", "QUOTA", "QUOTA=RES-STORAGE"})
	all = append(all, fmt.Sprintf("APPENDLIMIT=%d", c.config.MaxMessage))
	if c.mayStartTLS(s) {
		all = append(all, "STARTTLS")
	}
	switch {
	case s.loggedIn:
	case c.private(s):
		for _, mechanism := range c.config.Mechanisms {
			all = append(all, "AUTH="+mechanism)
		}
	default:
		all = append(all, "LOGINDISABLED")
	}
	return strings.Join(all, " ")
}

// answerer returns the guard's own way to answer a command, or nil.
func (c *Conn) answerer(name string) func(command) error {
	switch name {
	case "STARTTLS":
		return c.startTLS
	case "ID":
		return c.identify
	case "GETQUOTA", "GETQUOTAROOT", "SETQUOTA":
		return c.quota
	}
	return nil
}

// startTLS drops whatever came after the command, as anyone on the way could
// have put it there (RFC 9051 section 6.2.1).
func (c *Conn) startTLS(cmd command) error {
	if !c.mayStartTLS(c.now()) || strings.TrimSpace(cmd.args) != "" {
		return c.send(cmd.tag + " BAD STARTTLS is not on offer")
	}
	if err := c.send(cmd.tag + " OK Start TLS now"); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.attach(true)
	return nil
}

// identify takes no notice of what the client says it is (RFC 2971 section 3).
func (c *Conn) identify(cmd command) error {
	return c.send(`* ID ("name" "ums")`, cmd.tag+" OK ID completed")
}

// quota answers the commands of RFC 9208 section 4.1. Every folder, made or
// not, is under the one root, whose name is empty.
func (c *Conn) quota(cmd command) error {
	name, rest := cmd.first()
	switch {
	case !c.now().loggedIn:
		return c.send(cmd.tag + " BAD Log in first")
	case cmd.name == "SETQUOTA":
		return c.send(cmd.tag + " NO [NOPERM] Only the operator can change a quota")
	case name == "" || strings.TrimSpace(rest) != "":
		return c.send(cmd.tag + " " + string(malformed))
	case cmd.name == "GETQUOTA" && name != ` ""`:
		return c.send(cmd.tag + ` NO [NONEXISTENT] The only quota root is ""`)
	}
	quota, err := c.config.Quota()
	if failure, ok := errors.AsType[*imap.Error](err); ok {
		return c.send(fmt.Sprintf("%s %s [%s] %s", cmd.tag, failure.Type, failure.Code, failure.Text))
	} else if err != nil {
		return err
	}
	const unit = 1024
	lines := []string{
		"* QUOTAROOT" + name + ` ""`,
		fmt.Sprintf(`* QUOTA "" (STORAGE %d %d)`, (quota.Used+unit-1)/unit, quota.Limit/unit),
		cmd.tag + " OK " + cmd.name + " completed",
	}
	if cmd.name == "GETQUOTA" {
		lines = lines[1:]
	}
	return c.send(lines...)
}
