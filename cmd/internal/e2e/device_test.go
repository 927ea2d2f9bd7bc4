package e2e

import (
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// device is one profile of a user.
type device struct {
	t                    testing.TB
	home                 *server
	dir, address, phrase string
}

// message is a line of `ums ls --json`.
type message struct {
	ID, Folder, From, Subject, Text, Date string
	Verified, Seen                        bool
	Size                                  int64
	Flags                                 []string
}

// sending is a line of `ums send --json` or `ums outbox --json`.
type sending struct{ ID, Status, Reason string }

func (s *server) addUser(name string) *device {
	s.t.Helper()
	d := &device{t: s.t, home: s, dir: filepath.Join(s.t.TempDir(), name)}
	output := d.ums("join", s.umsd("user", "add", name), "--name", "first", "--json")
	joined := only(s.t, decode[struct{ Address, Recovery string }](s.t, output))
	d.address, d.phrase = joined.Address, joined.Recovery
	return d
}

// another returns an empty profile for the same user.
func (d *device) another(name string) *device {
	other := *d
	other.dir = filepath.Join(d.t.TempDir(), name)
	return &other
}

// addPhone enrols a second device, which is called phone.
func (d *device) addPhone() *device {
	d.t.Helper()
	other := d.another("phone")
	other.ums("join", strings.TrimSpace(d.ums("device", "add")), "--name", "phone")
	return other
}

// recovered returns a device that was given the phrase, and nothing of this one.
func (d *device) recovered() *device {
	d.t.Helper()
	other := d.another("recovered")
	other.feed(strings.NewReader(d.phrase), "recover", d.home.umsd("link"), "--user", d.address).exits(0)
	return other
}

// feed starts ums with a standard input.
func (d *device) feed(stdin io.Reader, args ...string) *process {
	d.t.Helper()
	command := exec.Command(program(d.t, "ums"), append([]string{"--profile", d.dir}, args...)...)
	command.Stdin = stdin
	return start(d.t, command)
}

func (d *device) start(args ...string) *process {
	d.t.Helper()
	return d.feed(nil, args...)
}

// ums runs a command that must succeed, and returns its output.
func (d *device) ums(args ...string) string {
	d.t.Helper()
	return d.start(args...).exits(0)
}

func (d *device) send(args ...string) sending {
	d.t.Helper()
	return only(d.t, decode[sending](d.t, d.ums(append([]string{"send", "--json"}, args...)...)))
}

func (d *device) ls(args ...string) []message {
	d.t.Helper()
	return decode[message](d.t, d.ums(append([]string{"ls", "--json"}, args...)...))
}

// awaitDelivery syncs until all that the user has sent is delivered.
func (d *device) awaitDelivery() {
	d.t.Helper()
	await(d.t, "all from "+d.address+" is delivered", func() bool {
		done := true
		for _, sent := range decode[sending](d.t, d.ums("outbox", "--json")) {
			if sent.Status == "failed" {
				d.t.Fatalf("%s failed: %s", sent.ID, sent.Reason)
			}
			done = done && sent.Status == "delivered"
		}
		return done
	})
}

// wantAttachment saves a message's attachments, and compares one with its original.
func (d *device) wantAttachment(id, original string) {
	d.t.Helper()
	saved := d.t.TempDir()
	d.ums("read", id, "--save", saved)
	wantSameFile(d.t, filepath.Join(saved, filepath.Base(original)), original)
}
