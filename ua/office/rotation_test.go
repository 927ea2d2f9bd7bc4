package office_test

import (
	"testing"

	"example.org/ums/ua"
)

func TestMailIsDeliveredAcrossARotation(t *testing.T) {
	w, ctx, dir := newWorld(t), t.Context(), t.TempDir()
	carol, phrase, err := ua.Join(ctx, dir, w.server.AddUser("carol"), ua.Options{})
	equal(t, "joining", err, nil)
	stolen, _, err := ua.Join(ctx, t.TempDir(), must(carol.AddDevice(ctx)), ua.Options{})
	equal(t, "joining again", err, nil)
	carol.Close()
	stolen.Close()
	must(w.Deliver(ctx, w.incoming(header+"before", "carol@a.example")))
	crossing := w.incoming(header+"crossing", "alice@a.example", "carol@a.example")

	carol = must(ua.RevokeAndRotate(ctx, dir, stolen.DeviceName(), *phrase, ua.Options{}))
	defer carol.Close()
	_, err = w.Deliver(ctx, crossing)
	equal(t, "a message that was addressed before", outcome(err), "unavailable")
	must(w.Deliver(ctx, w.incoming(header+"crossing", "alice@a.example", "carol@a.example")))
	equal(t, "carol's messages", len(w.folder(user{Agent: carol}, ua.Inbox)), 2)
	equal(t, "alice's messages", len(w.folder(w.alice, ua.Inbox)), 1)
}
