package rig

import (
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Device is one profile of a user.
type Device struct {
	T                    testing.TB
	home                 *Server
	Dir, Address, Phrase string
}

// Message is a line of `ums ls --json`.
type Message struct {
	ID, Folder, From, Subject, Text string
	Verified, Seen                  bool
	Flags                           []string
}

// Sending is a line of `ums send --json` or `ums outbox --json`.
type Sending struct{ ID, Status, Reason string }

// AddUser returns the first device of a new user.
func (s *Server) AddUser(name string) *Device {
	s.T.Helper()
	d := &Device{T: s.T, home: s, Dir: filepath.Join(s.T.TempDir(), name)}
	output := d.Ums("join", s.Umsd("user", "add", name), "--name", "first", "--json")
	joined := Only(s.T, Decode[struct{ Address, Recovery string }](s.T, output))
	d.Address, d.Phrase = joined.Address, joined.Recovery
	return d
}

// Another returns an empty profile for the same user.
func (d *Device) Another(name string) *Device {
	other := *d
	other.Dir = filepath.Join(d.T.TempDir(), name)
	return &other
}

// AddPhone enrols a second device, which is called phone.
func (d *Device) AddPhone() *Device {
	d.T.Helper()
	other := d.Another("phone")
	other.Ums("join", strings.TrimSpace(d.Ums("device", "add")), "--name", "phone")
	return other
}

// Recovered returns a device that was given the phrase, and nothing of this one.
func (d *Device) Recovered() *Device {
	d.T.Helper()
	other := d.Another("recovered")
	other.Feed(strings.NewReader(d.Phrase), "recover", d.home.Umsd("link"), "--user", d.Address).Exits(0)
	return other
}

// Feed starts ums with a standard input.
func (d *Device) Feed(stdin io.Reader, args ...string) *Process {
	d.T.Helper()
	command := exec.Command(Program(d.T, "ums"), append([]string{"--profile", d.Dir}, args...)...)
	command.Stdin = stdin
	return Start(d.T, command)
}

// Start starts ums, and does not wait for it.
func (d *Device) Start(args ...string) *Process {
	d.T.Helper()
	return d.Feed(nil, args...)
}

// Ums runs a command that must succeed, and returns its output.
func (d *Device) Ums(args ...string) string {
	d.T.Helper()
	return d.Start(args...).Exits(0)
}

// Send runs `ums send` for one message.
func (d *Device) Send(args ...string) Sending {
	d.T.Helper()
	return Only(d.T, Decode[Sending](d.T, d.Ums(append([]string{"send", "--json"}, args...)...)))
}

// Ls runs `ums ls`.
func (d *Device) Ls(args ...string) []Message {
	d.T.Helper()
	return Decode[Message](d.T, d.Ums(append([]string{"ls", "--json"}, args...)...))
}

// AwaitDelivery syncs until all that the user has sent is delivered.
func (d *Device) AwaitDelivery() {
	d.T.Helper()
	Await(d.T, "all from "+d.Address+" is delivered", func() bool {
		done := true
		for _, sent := range Decode[Sending](d.T, d.Ums("outbox", "--json")) {
			if sent.Status == "failed" {
				d.T.Fatalf("%s failed: %s", sent.ID, sent.Reason)
			}
			done = done && sent.Status == "delivered"
		}
		return done
	})
}

// WantAttachment saves a message's attachments, and compares one with its original.
func (d *Device) WantAttachment(id, original string) {
	d.T.Helper()
	saved := d.T.TempDir()
	d.Ums("read", id, "--save", saved)
	WantSameFile(d.T, filepath.Join(saved, filepath.Base(original)), original)
}
