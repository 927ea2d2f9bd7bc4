package ua_test

import (
	"context"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

// These are the names under which this package's tests use uatest.

type world struct {
	a, b       *tatest.Server
	peering    tatest.Peering
	alice, bob *device
}

func worldOf(w *uatest.World) *world {
	return &world{w.A, w.B, w.Peering, deviceOf(w.Alice), deviceOf(w.Bob)}
}
func newWorld(t *testing.T, options ...func(*ta.Config)) *world {
	return worldOf(uatest.NewWorld(t, options...))
}
func strangers(t *testing.T) *world { return worldOf(uatest.NewStrangers(t)) }

type device struct {
	*uatest.Device
	t      *testing.T
	ctx    context.Context
	server *tatest.Server
	dir    string
	phrase keys.Phrase
}

func deviceOf(d *uatest.Device) *device { return &device{d, d.T, d.Ctx, d.Server, d.Dir, d.Phrase} }
func newDevice(t *testing.T, server *tatest.Server) *device {
	return deviceOf(uatest.NewDevice(t, server))
}
func join(t *testing.T, server *tatest.Server, link wire.JoinLink) *device {
	return deviceOf(uatest.Join(t, server, link))
}
func (d *device) another() *device   { return deviceOf(d.Another()) }
func (d *device) recovered() *device { d.Phrase = d.phrase; return deviceOf(d.Recovered()) }

func (d *device) options() ua.Options      { d.t.Helper(); return d.Options() }
func (d *device) ok(err error)             { d.t.Helper(); d.OK(err) }
func (d *device) sync()                    { d.t.Helper(); d.MustSync() }
func (d *device) address() string          { d.t.Helper(); return d.Addr() }
func (d *device) warned(about string) bool { d.t.Helper(); return d.Warned(about) }
func (d *device) start(subject string, to ...string) ua.Outgoing {
	d.t.Helper()
	return d.Start(subject, to...)
}
func (d *device) await(sent ua.Outgoing, err error) ua.Outgoing {
	d.t.Helper()
	return d.MustAwait(sent, err)
}
func (d *device) delivered(sent ua.Outgoing, err error) tism.ID {
	d.t.Helper()
	return d.Delivered(sent, err)
}
func (d *device) send(subject string, to ...string) tism.ID {
	d.t.Helper()
	return d.Deliver(subject, to...)
}
func (d *device) list(name ua.Folder) []ua.Message         { d.t.Helper(); return d.MustList(name) }
func (d *device) has(name ua.Folder, want ...string)       { d.t.Helper(); d.Has(name, want...) }
func (d *device) message(id tism.ID) ua.Message            { d.t.Helper(); return d.MustMessage(id) }
func (d *device) body(id tism.ID) []byte                   { d.t.Helper(); return d.MustBody(id) }
func (d *device) attachments(id tism.ID) map[string][]byte { d.t.Helper(); return d.Attachments(id) }
func (d *device) used() int64                              { d.t.Helper(); return d.Used() }
func (d *device) folder(name ua.Folder) ua.FolderInfo      { d.t.Helper(); return d.MustFolder(name) }
func (d *device) copies(name ua.Folder) []ua.Copy          { d.t.Helper(); return d.Copies(name) }
func (d *device) numbers(name ua.Folder) []ua.Number       { d.t.Helper(); return d.Numbers(name) }
func (d *device) append(name ua.Folder, mail string, flags ...ua.Flag) ua.Number {
	d.t.Helper()
	return d.MustAppend(name, mail, flags...)
}
func (d *device) expunge(name ua.Folder, numbers ...ua.Number) {
	d.t.Helper()
	d.MustExpunge(name, numbers...)
}
func (d *device) mail(id tism.ID) string                  { d.t.Helper(); return d.MustMail(id) }
func (d *device) reopen()                                 { d.t.Helper(); d.Reopen() }
func (d *device) run()                                    { d.t.Helper(); d.KeepRunning() }
func (d *device) awaitMessages(name ua.Folder, count int) { d.t.Helper(); d.AwaitMessages(name, count) }
func (d *device) outboxShows(id tism.ID, status wire.Status, kind error) {
	d.t.Helper()
	d.OutboxShows(id, status, kind)
}
func (d *device) submit(mail string, to ...string) (ua.Outgoing, error) {
	d.t.Helper()
	return d.SubmitText(mail, to...)
}
func (d *device) mailbox(name string, o ua.TargetOptions, r target.Rights) target.Invite {
	d.t.Helper()
	return d.NewMailbox(name, o, r)
}
func (d *device) shown() []string { d.t.Helper(); return d.Summary() }

func (d *device) matches(name ua.Folder, last int, words ...string) []string {
	return d.Found(name, last, words...)
}

func numbersOf(d *device, name ua.Folder) []ua.Number { return d.numbers(name) }

type mirror struct{ uatest.Mirror }

func (m *mirror) check(d *device, id ua.FolderID) ua.Update { return m.Check(d.Device, id) }

const fromAlice = uatest.FromAlice

var about, noise, attach, backUp = uatest.About, uatest.Noise, uatest.Attach, uatest.BackUp

func must[T any](value T, err error) func(testing.TB) T { return check.Must(value, err) }
func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	check.Equal(t, what, got, want)
}
func same[T any](t testing.TB, what string, got, want []T) {
	t.Helper()
	check.Same(t, what, got, want)
}
