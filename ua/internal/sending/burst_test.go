package sending_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.etcd.io/bbolt"

	"example.org/ums/internal/check"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/uatest"
)

type batches [][]string

func (b *batches) More() bool { return len(*b) > 0 }

func (b *batches) Next() (texts []string) {
	texts, *b = (*b)[0], (*b)[1:]
	return texts
}

// numbered returns batches of these sizes.
func numbered(sizes ...int) *batches {
	all := make(batches, len(sizes))
	for i, size := range sizes {
		for line := range size {
			all[i] = append(all[i], fmt.Sprintf("%d.%d", i, line))
		}
	}
	return &all
}

func burst(d *uatest.Device, to string, texts *batches) (sent []ua.Outgoing) {
	d.T.Helper()
	d.OK(d.SendBurst(d.Ctx, []string{to}, "", texts, func(some []ua.Outgoing) { sent = append(sent, some...) }))
	return sent
}

func allAre(sent []ua.Outgoing, status wire.Status) bool {
	return !slices.ContainsFunc(sent, func(o ua.Outgoing) bool { return o.Status() != status })
}

// wantListed syncs, and checks that a folder has just these messages, in their order.
func wantListed(d *uatest.Device, folder ua.Folder, sent []ua.Outgoing) {
	d.T.Helper()
	d.MustSync()
	same := slices.EqualFunc(d.MustList(folder), sent, func(m ua.Message, o ua.Outgoing) bool { return m.ID == o.ID })
	check.Equal(d.T, "each is listed once, in order", same, true)
}

func TestABurstTakesInNoneOfItsOwnPosts(t *testing.T) {
	alice := uatest.NewWorld(t).Alice
	check.Must(alice.NewTarget(target.Room, "ops", ua.TargetOptions{}))(t)
	sent := burst(alice, "ops", numbered(wire.MaxItems+20, 10, 10))
	check.Equal(t, "reported", len(sent), wire.MaxItems+40)
	check.Equal(t, "delivered", allAre(sent, wire.Delivered), true)
	check.Equal(t, "unsent", len(check.Must(alice.Unsent())(t)), 0)
	check.Equal(t, "taken in", len(alice.MustList("ops")), 0)
	wantListed(alice, "ops", sent)
}

func TestReceiptsComeWithoutASync(t *testing.T) {
	w := uatest.NewWorld(t)
	check.Must(w.Bob.NewTarget(target.Room, "ops", ua.TargetOptions{}))(t)
	invite := check.Must(w.Bob.Invite(w.Bob.Ctx, "ops", target.Rights{Post: true, Read: true}))(t)
	check.Must(w.Alice.Accept(w.Alice.Ctx, invite, ""))(t)
	sent := burst(w.Alice, "ops", numbered(10, 10))
	check.Equal(t, "queued", allAre(sent, wire.Queued), true)
	check.Eventually(t, "all are delivered", func() bool {
		check.OK(t, w.Alice.Expect(w.Alice.Ctx, sent))
		return allAre(sent, wire.Delivered)
	})
	check.Equal(t, "in the outbox", check.Must(w.Alice.Track(sent[len(sent)-1]))(t).Status(), wire.Delivered)
	check.Equal(t, "taken in", len(w.Alice.MustList("ops")), 0)
	wantListed(w.Bob, "ops", sent)
}

func TestALargeLineOfALaterBatchIsNotOvertaken(t *testing.T) {
	w := uatest.NewWorld(t)
	carol := uatest.Join(t, w.A, w.A.AddUser("carol"))
	large := strings.Repeat("x", tism.MaxSmall+1)
	sent := burst(w.Alice, carol.Addr(), &batches{{"one"}, {large, "three"}, {large}, {"five"}})
	check.Equal(t, "delivered", len(sent) == 5 && allAre(sent, wire.Delivered), true)
	wantListed(carol, ua.Inbox, sent)
}

func TestABurstEndsWhenItsServerIsAway(t *testing.T) {
	w := uatest.NewWorld(t)
	check.Must(w.Alice.NewTarget(target.Room, "ops", ua.TargetOptions{}))(t)
	w.A.Stop()
	texts := numbered(3, 3)
	sent := burst(w.Alice, "ops", texts)
	check.Equal(t, "only the first batch is in the outbox", len(sent) == 3 && allAre(sent, wire.Local), true)
	w.A.Restart()
	wantListed(w.Alice, "ops", append(sent, burst(w.Alice, "ops", texts)...))
}

// Many that were set aside would leave free pages, whose list each transaction reads.
func TestReceiptsOfPostsAreNotSetAside(t *testing.T) {
	alice := uatest.NewWorld(t).Alice
	phone := alice.Another()
	check.Must(alice.NewTarget(target.Room, "ops", ua.TargetOptions{}))(t)
	sent := burst(alice, "ops", numbered(10))
	wantListed(phone, "ops", sent)
	delivered := 0
	for each, err := range phone.Outbox() {
		if check.OK(t, err); each.Status == wire.Delivered {
			delivered++
		}
	}
	check.Equal(t, "delivered, as the phone has it", delivered, len(sent))

	db := check.Must(bbolt.Open(filepath.Join(phone.Dir, device.CacheFile), 0, &bbolt.Options{ReadOnly: true}))(t)
	defer db.Close()
	check.OK(t, db.View(func(tx *bbolt.Tx) error {
		check.Equal(t, "the table of reports was never written", tx.Bucket([]byte("reports")) == nil, true)
		return nil
	}))
}
