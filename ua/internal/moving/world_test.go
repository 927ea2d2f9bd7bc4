package moving_test

import (
	"slices"
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

// world has a third server, for Alice to move to.
type world struct {
	*uatest.World
	t *testing.T
	C *tatest.Server
	// AC is between her old server and that one.
	AC tatest.Peering
}

func newWorld(t *testing.T) *world {
	w := &world{World: uatest.NewWorld(t), t: t, C: tatest.Start(t, "c.example")}
	w.AC = tatest.Connect(w.A, w.C)
	tatest.Connect(w.B, w.C)
	return w
}

// large is the size of an attachment that takes two chunks.
const large = 300 << 10

// sendLarge keeps no copy in Sent, from which a new server could get the body.
func sendLarge(d *uatest.Device, subject, to string) tism.ID {
	d.T.Helper()
	id := d.Delivered(d.Send(d.Ctx, ua.Draft{To: []string{to}, Subject: subject, Text: strings.NewReader("Here."), Attachments: uatest.Attach("file", uatest.Noise(large))}))
	if strings.Contains(to, "@") {
		d.OK(d.Remove(id))
		d.MustSync()
	}
	return id
}

func wantLarge(d *uatest.Device, id tism.ID) {
	d.T.Helper()
	if !slices.Equal(d.Attachments(id)["file"], uatest.Noise(large)) {
		d.T.Errorf("the attachment of %.10s has changed", id)
	}
}

func account(s *tatest.Server, name keys.Name) wire.Account {
	all := tatest.Operate(s, wire.Users, "")
	return all[slices.IndexFunc(all, func(a wire.Account) bool { return a.Name == name })]
}

// awaitEmpty returns once a server has deleted every entry.
func awaitEmpty(t *testing.T, s *tatest.Server) {
	t.Helper()
	check.Eventually(t, "the old server has let go", func() bool { return tatest.Operate(s, wire.Check, wire.Nothing{}).Entries == 0 })
}
