package following_test

import (
	"fmt"
	"slices"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/tatest"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

// Alice's addresses, before and after she moves.
const (
	before = "alice@a.example"
	after  = "ally@c.example"
)

// world has a third server, for Alice to move to.
type world struct {
	*uatest.World
	t *testing.T
	C *tatest.Server
}

func newWorld(t *testing.T) *world {
	w := &world{World: uatest.NewWorld(t), t: t, C: tatest.Start(t, "c.example")}
	tatest.Connect(w.A, w.C)
	tatest.Connect(w.B, w.C)
	return w
}

func (w *world) join(s *tatest.Server, name keys.Name) *uatest.Device {
	return uatest.Join(w.t, s, s.AddUser(name))
}

// acquaint has Alice and Bob each use the mailbox that the other has given them.
func (w *world) acquaint() {
	w.Alice.Deliver("hello", w.Bob.Addr())
	w.Bob.Deliver("hi", before)
	w.Alice.MustSync()
}

func contacts(d *uatest.Device) (all []string) {
	for _, c := range check.Must(d.Contacts())(d.T) {
		all = append(all, fmt.Sprint(c.Address, " ", c.Standing))
	}
	return all
}

func awaitContacts(d *uatest.Device, want ...string) {
	d.T.Helper()
	check.Eventually(d.T, fmt.Sprintf("%s has the contacts %q", d.Address(), want), func() bool {
		d.MustSync()
		return slices.Equal(contacts(d), want)
	})
}

func wantVerified(d *uatest.Device, folder ua.Folder) {
	d.T.Helper()
	for _, m := range d.MustList(folder) {
		check.Equal(d.T, "the trust in "+m.Subject, m.Trust, ua.Verified)
	}
	check.Equal(d.T, "what is in Requests", len(d.MustList(ua.Requests)), 0)
	check.Equal(d.T, "a warning about a key", d.Warned("key"), false)
}

// awaitMembers marks the owner with a star.
func awaitMembers(d *uatest.Device, name string, want ...string) {
	d.T.Helper()
	var got []string
	defer func() {
		if !slices.Equal(got, want) {
			d.T.Logf("the members are %q", got)
		}
	}()
	check.Eventually(d.T, fmt.Sprintf("%s sees %q in %s", d.Address(), want, name), func() bool {
		d.MustSync()
		got = nil
		for _, m := range check.Must(d.Members(name))(d.T) {
			got = append(got, string(m.Address)+map[bool]string{true: "*"}[m.Owner])
		}
		return slices.Equal(got, want)
	})
}
