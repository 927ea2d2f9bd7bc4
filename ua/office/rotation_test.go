package office_test

import (
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/ua"
)

func TestMailIsDeliveredAcrossARotation(t *testing.T) {
	w, ctx, dir := newWorld(t), t.Context(), t.TempDir()
	carol, phrase, err := ua.Join(ctx, dir, w.server.AddUser("carol"), ua.Options{})
	check.Equal(t, "joining", err, nil)
	stolen, _, err := ua.Join(ctx, t.TempDir(), check.Sure(carol.AddDevice(ctx)), ua.Options{})
	check.Equal(t, "joining again", err, nil)
	carol.Close()
	stolen.Close()
	check.Sure(w.Deliver(ctx, w.incoming(header+"before", "carol@a.example")))
	crossing := w.incoming(header+"crossing", "alice@a.example", "carol@a.example")

	carol = check.Sure(ua.RevokeAndRotate(ctx, dir, stolen.DeviceName(), *phrase, ua.Options{}))
	defer carol.Close()
	_, err = w.Deliver(ctx, crossing)
	check.Equal(t, "a message that was addressed before", outcome(err), "unavailable")
	check.Sure(w.Deliver(ctx, w.incoming(header+"crossing", "alice@a.example", "carol@a.example")))
	check.Equal(t, "carol's messages", len(w.folder(user{Agent: carol}, ua.Inbox)), 2)
	check.Equal(t, "alice's messages", len(w.folder(w.alice, ua.Inbox)), 1)
}
