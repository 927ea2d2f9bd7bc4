package ua_test

import (
	"bytes"
	"context"
	"io"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/letter"
)

// world is two servers that are each other's peers, with a user at each.
type world struct {
	a, b       *tatest.Server
	peering    tatest.Peering
	alice, bob *device
}

func newWorld(t *testing.T, options ...func(*ta.Config)) *world {
	t.Parallel()
	w := &world{a: tatest.Start(t, "a.example"), b: tatest.Start(t, "b.example", options...)}
	w.peering = tatest.Connect(w.a, w.b)
	w.alice, w.bob = join(t, w.a, w.a.AddUser("alice")), join(t, w.b, w.b.AddUser("bob"))
	return w
}

// device is an agent whose failures fail the test.
type device struct {
	*ua.Agent
	t      *testing.T
	ctx    context.Context
	server *tatest.Server
	dir    string
	phrase keys.Phrase

	mu        sync.Mutex // guards what follows
	warnings  []string
	transfers []ua.Transfer
}

func newDevice(t *testing.T, server *tatest.Server) *device {
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	d := &device{t: t, ctx: ctx, server: server, dir: t.TempDir()}
	t.Cleanup(func() {
		if cancel(); d.Agent != nil {
			d.Close()
		}
	})
	return d
}

func (d *device) options() ua.Options {
	return ua.Options{
		DeviceName: "device", Clock: d.server.Now,
		Warn: func(err error) {
			d.mu.Lock()
			defer d.mu.Unlock()
			d.warnings = append(d.warnings, err.Error())
		},
		Progress: func(transfer ua.Transfer) {
			d.mu.Lock()
			defer d.mu.Unlock()
			d.transfers = append(d.transfers, transfer)
		},
	}
}

func join(t *testing.T, server *tatest.Server, link wire.JoinLink) *device {
	t.Helper()
	d := newDevice(t, server)
	agent, phrase, err := ua.Join(d.ctx, d.dir, link, d.options())
	d.ok(err)
	if d.Agent = agent; phrase != nil {
		d.phrase = *phrase
	}
	return d
}

// another enrols a further device of the same person.
func (d *device) another() *device {
	d.t.Helper()
	other := join(d.t, d.server, must(d.AddDevice(d.ctx))(d.t))
	other.sync()
	return other
}

// recovered enrols one by the phrase alone.
func (d *device) recovered() *device {
	d.t.Helper()
	other := newDevice(d.t, d.server)
	other.Agent = must(ua.Recover(other.ctx, other.dir, d.server.Agent().Link(), d.Address().Name(), d.phrase, other.options()))(d.t)
	other.sync()
	return other
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func (d *device) ok(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}

func (d *device) sync() {
	d.t.Helper()
	d.ok(d.Sync(d.ctx))
}

func (d *device) address() string { return string(d.Address()) }

func (d *device) warned(about string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.ContainsFunc(d.warnings, func(w string) bool { return strings.Contains(w, about) })
}

// start sends a message, and returns wherever it has got to.
func (d *device) start(subject string, to ...string) ua.Outgoing {
	d.t.Helper()
	return must(d.Send(d.ctx, ua.Draft{To: to, Subject: subject, Text: strings.NewReader("About " + subject)}))(d.t)
}

// await waits until a message is settled, one way or the other.
func (d *device) await(sent ua.Outgoing, err error) ua.Outgoing {
	d.t.Helper()
	d.ok(err)
	return must(d.Await(d.ctx, sent))(d.t)
}

// delivered waits for a message to be delivered.
func (d *device) delivered(sent ua.Outgoing, err error) tism.ID {
	d.t.Helper()
	d.ok(d.await(sent, err).Err())
	return sent.ID
}

func (d *device) send(subject string, to ...string) tism.ID {
	d.t.Helper()
	return d.delivered(d.start(subject, to...), nil)
}

func (d *device) list(folder ua.Folder) []ua.Message {
	d.t.Helper()
	var all []ua.Message
	for m, err := range d.List(folder, 0) {
		d.ok(err)
		all = append(all, m)
	}
	return all
}

// has syncs, and checks the subjects in a folder.
func (d *device) has(folder ua.Folder, want ...string) {
	d.t.Helper()
	d.sync()
	var got []string
	for _, m := range d.list(folder) {
		got = append(got, m.Subject)
	}
	if !slices.Equal(got, want) {
		d.t.Fatalf("%s of %s on %s has %q, want %q", folder, d.Address(), d.DeviceName(), got, want)
	}
}

func (d *device) message(id tism.ID) ua.Message {
	d.t.Helper()
	return must(d.Message(id))(d.t)
}

func (d *device) body(id tism.ID) []byte {
	d.t.Helper()
	return must(io.ReadAll(must(d.Body(d.ctx, id))(d.t)))(d.t)
}

func (d *device) attachments(id tism.ID) map[string][]byte {
	d.t.Helper()
	found := map[string][]byte{}
	d.ok(d.Read(d.ctx, id, letter.Visitor{Attachment: func(name, _ string, content io.Reader) (err error) {
		found[name], err = io.ReadAll(content)
		return err
	}}))
	return found
}

func (d *device) used() int64 {
	d.t.Helper()
	return must(d.Account(d.ctx))(d.t).Used
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size)}).Read(data) // It cannot fail.
	return data
}

func attach(name string, data []byte) []letter.Attachment {
	return []letter.Attachment{{Name: name, Open: func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil }}}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func same[T any](t testing.TB, what string, got, want []T) {
	t.Helper()
	if len(want) == 0 || !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}
