package moving_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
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

func share(owner *uatest.Device, kind target.Kind, name string, options ua.TargetOptions, members ...*uatest.Device) {
	owner.T.Helper()
	check.Must(owner.NewTarget(kind, name, options))(owner.T)
	invite := check.Must(owner.Invite(owner.Ctx, name, target.Rights{}))(owner.T)
	for _, member := range members {
		check.Must(member.Accept(member.Ctx, invite, ""))(owner.T)
		member.MustSync()
	}
}

// awaitAll syncs until a folder has some subjects, once each, in any order.
func awaitAll(d *uatest.Device, folder ua.Folder, want ...string) {
	d.T.Helper()
	var got []string
	check.Eventually(d.T, fmt.Sprintf("%s of %s has %q", folder, d.Address(), want), func() bool {
		d.MustSync()
		got = nil
		for _, m := range d.MustList(folder) {
			got = append(got, m.Subject)
		}
		return len(got) >= len(want)
	})
	check.Same(d.T, string(folder), slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))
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
