package office_test

import (
	"errors"
	"io"
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/office"
	"example.org/ums/ua/uatest"
)

// world is a.example and more.example, with alice, bob and the address support
// for both of them.
type world struct {
	*office.Office
	t          *testing.T
	server     *tatest.Server
	alice, bob user
}

type user struct {
	*ua.Agent
	speaker keys.Speaker
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	w := &world{t: t, server: tatest.Start(t, "a.example")}
	w.Office = check.Sure(office.Open(t.Context(), w.server, w.server.Config.Dir+"/scratch"))
	w.alice, w.bob = w.join("alice"), w.join("bob")
	tatest.Operate(w.server, wire.AddDomain, "more.example")
	w.share("support", "alice", "bob")
	return w
}

func (w *world) join(name keys.Name) user {
	d := uatest.Join(w.t, w.server, w.server.AddUser(name))
	account, _ := d.Phrase.Root().Account(1)
	return user{d.Agent, keys.NewSpeaker(tatest.Operate(w.server, wire.Certify, name), account.Voice())}
}

func (w *world) share(name keys.Name, members ...keys.Name) {
	tatest.Operate(w.server, wire.Share, wire.Shared{Alias: wire.Alias{Name: name}, Members: members})
}

// folder syncs, and lists one of a user's folders.
func (w *world) folder(u user, name ua.Folder) (found []ua.Message) {
	w.t.Helper()
	check.Equal(w.t, "syncing", u.Sync(w.t.Context()), nil)
	for m, err := range u.List(name, 0) {
		found = append(found, check.Sure(m, err))
	}
	return found
}

func (w *world) body(u user, id tism.ID) string { return all(check.Sure(u.Body(w.t.Context(), id))) }

func all(r io.Reader) string { return string(check.Sure(io.ReadAll(r))) }

// lines returns text of at least some size, in lines that SMTP can carry.
func lines(size int) string {
	const line = "the quick brown fox jumps over the lazy dog\r\n"
	return strings.Repeat(line, size/len(line)+1)
}

// outcome spells an error as its kind and status.
func outcome(err error) string {
	if err == nil {
		return "ok"
	}
	if known, ok := errors.AsType[*wire.Error](err); ok {
		return strings.TrimSpace(string(known.Kind) + " " + known.Status)
	}
	return err.Error()
}
