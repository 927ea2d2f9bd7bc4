package aliases_test

import (
	"bytes"
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

func tryPass(d *uatest.Device, id tism.ID, conversion *ua.Conversion) (ua.Outgoing, error) {
	d.T.Helper()
	d.MustSync()
	return d.Pass(d.Ctx, ua.Errand{Message: id}, conversion)
}

func pass(d *uatest.Device, id tism.ID) {
	d.T.Helper()
	d.Delivered(tryPass(d, id, nil))
	d.MustSync()
}

func TestAModeratorUploadsNothingAndAConverterKeepsTheFiles(t *testing.T) {
	w := uatest.NewWorld(t)
	mod, reader := join(t, w.A, "mod"), join(t, w.B, "reader")
	plan(w.Alice, "help", ua.AliasPlan{To: []string{reader.Addr()}, Via: []string{mod.Addr()}})
	large := uatest.Noise(300 << 10)
	send := func() tism.ID {
		files := append(uatest.Attach("large", large), uatest.Attach("small", []byte{0, 1})...)
		return w.Bob.Delivered(w.Bob.Send(w.Bob.Ctx, ua.Draft{To: []string{help}, Subject: "files", Text: strings.NewReader("hello"), Attachments: files}))
	}
	id := send()
	other := mod.Another()
	pass(mod, id)
	for _, transfer := range mod.Transfers {
		check.Equal(t, "a transfer through the device", transfer.Phase == ua.Uploading || transfer.Phase == ua.Downloading, false)
	}
	check.Is(t, "a second time, on another device", check.Err(tryPass(other, id, nil)), wire.Exists)
	check.Equal(t, "what waits", len(check.Must(other.Errands())(t)), 0)

	converted := mod.Delivered(tryPass(mod, send(), &ua.Conversion{Body: strings.NewReader("bonjour")}))
	reader.MustSync()
	check.Same(t, "whom an answer goes to", check.Must(reader.Addressees(reader.Ctx, id, false))(t), []string{w.Bob.Addr()})
	check.Equal(t, "its text", reader.MustMessage(converted).Preview, "bonjour")
	check.Equal(t, "its Reply-To", strings.Contains(reader.MustMail(converted), "Reply-To: "+w.Bob.Addr()), true)
	for _, id := range []tism.ID{id, converted} {
		files := reader.Attachments(id)
		check.Equal(t, "its files", bytes.Equal(files["large"], large) && bytes.Equal(files["small"], []byte{0, 1}), true)
		check.Equal(t, "its trace", strings.HasPrefix(reader.MustMail(id), "Delivered-To: "+help), true)
	}
}

func TestNoServiceCanBeSkipped(t *testing.T) {
	w := uatest.NewWorld(t)
	first, second := join(t, w.A, "first"), join(t, w.A, "second")
	plan(w.Alice, "help", ua.AliasPlan{To: []string{w.Alice.Addr()}, Via: []string{first.Addr(), second.Addr()}})
	seen := check.Must(w.Bob.ResolveAlias(w.Bob.Ctx, help))(t)
	check.Equal(t, "what a sender learns", len(seen.Next) == 1 && seen.Next[0].Label == first.Addr() && seen.Next[0].Next == nil, true)
	id := w.Bob.Deliver("checked twice", help)
	pass(first, id)
	w.Alice.Has(ua.Inbox)
	pass(second, id)
	w.Alice.Has(ua.Inbox, "checked twice")

	// These reach the second service before the first is put ahead of it.
	plan(w.Alice, "help", ua.AliasPlan{To: []string{w.Alice.Addr()}, Via: []string{w.Bob.Addr(), second.Addr()}})
	skipped := w.Bob.Deliver("passed by another", help)
	pass(w.Bob, skipped)
	plan(w.Alice, "help", ua.AliasPlan{To: []string{w.Alice.Addr()}, Via: []string{second.Addr()}})
	direct := w.Bob.Deliver("sent straight", help)
	plan(w.Alice, "help", ua.AliasPlan{To: []string{w.Alice.Addr()}, Via: []string{first.Addr(), second.Addr()}})
	refused(t, check.Err(tryPass(second, skipped, nil)), wire.Denied, "has skipped the service before you")
	refused(t, check.Err(tryPass(second, direct, nil)), wire.Denied, "does not go through you")
	check.Is(t, "other mail", check.Err(tryPass(second, w.Bob.Deliver("private", second.Addr()), nil)), wire.NotFound)
}

func TestAnyReaderOfATargetIsItsService(t *testing.T) {
	w := uatest.NewWorld(t)
	mod, reader := join(t, w.A, "mod"), join(t, w.B, "reader")
	check.Must(w.Alice.NewTarget(target.Room, "mods", ua.TargetOptions{}))(t)
	invite := check.Must(w.Alice.Invite(w.Alice.Ctx, "mods", target.Rights{Post: true, Read: true}))(t)
	check.Must(mod.Accept(mod.Ctx, invite, ""))(t)
	plan(w.Alice, "help", ua.AliasPlan{To: []string{reader.Addr()}, Via: []string{"mods"}})
	pass(mod, w.Bob.Deliver("approved", help))
	reader.Has(ua.Inbox, "approved")
}

func TestALoopThatAStackHidesIsRefusedByItsService(t *testing.T) {
	w := uatest.NewWorld(t)
	set(w.Bob, "back", w.Bob.Addr())
	plan(w.Alice, "help", ua.AliasPlan{To: []string{"back@b.example"}, Via: []string{w.Alice.Addr()}})
	set(w.Bob, "back", help)
	id := w.Bob.Deliver("round and round", help)
	refused(t, check.Err(tryPass(w.Alice, id, nil)), wire.Invalid, "loop: help@a.example -> back@b.example -> help@a.example")
}
