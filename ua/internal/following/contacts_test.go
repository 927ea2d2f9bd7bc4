package following_test

import (
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/record"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

func TestAContactFollowsWithoutMailAndOutlastsTheOldServer(t *testing.T) {
	w := newWorld(t)
	alice, bob := w.Alice, w.Bob
	w.acquaint()
	bob.OK(bob.Compare(bob.Ctx, before, alice.Root().Fingerprint()))
	phone := bob.Another()
	old := bob.MustList(ua.Inbox)[0].ID

	alice.RelocateTo(w.C, "ally")
	awaitContacts(bob, after+" accepted")
	w.A.Stop()
	sent := bob.MustAwait(bob.Start("to the old address", before), nil)
	bob.OK(sent.Err())
	check.Equal(t, "where it went", sent.Deliveries[0].To, after)
	bob.Delivered(bob.Reply(bob.Ctx, old, ua.Draft{Text: strings.NewReader("Yes.")}))
	alice.AwaitSubjects(ua.Inbox, "hi", "to the old address", "Re: hello")
	alice.Deliver("from the new", bob.Addr())
	bob.AwaitSubjects(ua.Inbox, "hello", "from the new")
	bob.Deliver("to the new", after)
	alice.AwaitSubjects(ua.Inbox, "hi", "to the old address", "Re: hello", "to the new")
	wantVerified(alice, ua.Inbox)

	bob.MustSync()
	for _, d := range []*uatest.Device{bob, phone, bob.Recovered()} {
		d.AwaitSubjects(ua.Inbox, "hello", "from the new")
		wantVerified(d, ua.Inbox)
		check.Same(t, "the contacts", check.Must(d.Contacts())(t), []ua.Contact{{Address: after, Standing: ua.Accepted, Root: alice.Root(), Compared: true, SealedOnly: true}})
		all := check.Must(d.Conversations())(t)
		check.Equal(t, "the conversations", len(all), 1)
		check.Equal(t, "its name", all[0].Name, after)
		for _, name := range []string{before, after} {
			check.Equal(t, "the posts under "+name, len(check.Must(d.History(d.Ctx, name, ua.Span{}))(t)), 6)
		}
	}
}

func TestOneWhoWasNotToldFollowsByTheKey(t *testing.T) {
	// Between strangers' servers, only a contact's mail stays out of Requests.
	t.Parallel()
	tree := tatest.Grow(t, []keys.Domain{"b.example", "a.example", "c.example"})
	b, a, c := tree[0], tree[1], tree[2]
	alice, bob := uatest.Join(t, a, a.AddUser("alice")), uatest.Join(t, b, b.AddUser("bob"))
	bob.OK(bob.AddContact(bob.Ctx, before))
	alice.RelocateTo(c, "ally")
	alice.Deliver("news", bob.Addr())
	bob.AwaitSubjects(ua.Inbox, "news")
	awaitContacts(bob, after+" accepted")
	wantVerified(bob, ua.Inbox)
}

func TestABlockFollows(t *testing.T) {
	w := newWorld(t)
	w.acquaint()
	dave := w.join(w.B, "dave") // He has never had her mail.
	for _, d := range []*uatest.Device{w.Bob, dave} {
		d.OK(d.Block(before))
		d.MustSync()
	}
	w.Alice.RelocateTo(w.C, "ally")
	for _, d := range []*uatest.Device{w.Bob, dave} {
		// The first try may meet the mailbox that the block has closed.
		check.Eventually(t, "her mail gets there", func() bool { return w.Alice.MustAwait(w.Alice.Start("again", d.Addr()), nil).Err() == nil })
		d.AwaitSubjects(ua.Refused, "again")
		awaitContacts(d, after+" blocked")
		_, err := d.Send(d.Ctx, ua.Draft{To: []string{after}, Text: strings.NewReader("No.")})
		check.Is(t, "mail to her", err, wire.Invalid)
	}
	dave.OK(dave.AddContact(dave.Ctx, before))
	awaitContacts(dave, after+" accepted")
	w.Alice.Deliver("at last", dave.Addr())
	dave.AwaitSubjects(ua.Inbox, "at last")
}

func TestABlockOnADeviceThatIsBehindClosesEveryMailbox(t *testing.T) {
	w := newWorld(t)
	w.acquaint()
	phone := w.Bob.Another()
	w.Alice.RelocateTo(w.C, "ally")
	awaitContacts(w.Bob, after+" accepted")
	w.Bob.Deliver("a new mailbox", after)
	w.Alice.AwaitSubjects(ua.Inbox, "hi", "a new mailbox")
	phone.OK(phone.Block(before))
	awaitContacts(phone, after+" blocked")
	awaitContacts(w.Bob, after+" blocked")
	check.Is(t, "her mail", w.Alice.MustAwait(w.Alice.Start("still there?", w.Bob.Addr()), nil).Deliveries[0].Reason, wire.Closed)
}

func TestASecondMoveAndAMoveBack(t *testing.T) {
	w := newWorld(t)
	alice, bob, dave := w.Alice, w.Bob, w.join(w.B, "dave")
	w.acquaint()
	away := w.join(w.B, "erin")
	away.OK(away.AddContact(away.Ctx, before))
	alice.RelocateTo(w.C, "ally")
	awaitContacts(bob, after+" accepted")
	alice.RelocateTo(w.B, "al")
	awaitContacts(bob, "al@b.example accepted")
	dave.Deliver("by two moves", before)
	awaitContacts(dave, "al@b.example accepted")

	alice.OK(alice.TryMove(w.A, tatest.Operate(w.A, wire.AddUser, wire.AddUserRequest{Name: "alice", Quota: 1 << 30, Returning: true})))
	alice.Deliver("home", bob.Addr(), dave.Addr(), away.Addr())
	for _, d := range []*uatest.Device{bob, dave, away} {
		awaitContacts(d, before+" accepted")
		d.Deliver("welcome back", after)
		awaitContacts(d, before+" accepted")
		wantVerified(d, ua.Inbox)
		check.Equal(t, "the conversations", len(check.Must(d.Conversations())(t)), 1)
	}
	alice.AwaitSubjects(ua.Inbox, "hi", "by two moves", "welcome back", "welcome back", "welcome back")
}

func TestNewKeysAfterAMoveSupersedeTheOldAddressToo(t *testing.T) {
	w := newWorld(t)
	w.acquaint()
	lost := check.Must(w.Alice.AddSendOnlyDevice(w.Alice.Ctx))(t)
	options := uatest.NewDevice(t, w.A).Options()
	options.DeviceName = "lost"
	thief, _, err := ua.Join(t.Context(), t.TempDir(), lost, options)
	check.OK(t, err)
	thief.Close()
	alice := w.Alice
	alice.RelocateTo(w.C, "ally")
	alice.Close()
	alice.Agent = check.Must(ua.RevokeAndRotate(alice.Ctx, alice.Dir, "lost", alice.Phrase, alice.Options()))(t)
	alice.Deliver("new keys", w.Bob.Addr())
	w.Bob.AwaitSubjects(ua.Inbox, "hello", "new keys")
	wantVerified(w.Bob, ua.Inbox)
	w.Bob.Deliver("to the old address", before)
	w.join(w.B, "dave").Deliver("from a stranger", before)
	alice.AwaitSubjects(ua.Inbox, "hi", "to the old address", "from a stranger")
}

func TestContactsFollowAMoveByThePhrase(t *testing.T) {
	w := newWorld(t)
	w.acquaint()
	w.A.Stop()
	alice := w.Alice
	alice.Agent = check.Must(alice.RelocateAlone(alice.Ctx, w.C.AddUser("ally"), alice.Phrase, func(ua.Outlook) error { return nil }))(t)
	awaitContacts(w.Bob, after+" accepted")
	w.Bob.Deliver("to the old address", before)
	alice.AwaitSubjects(ua.Inbox, "hi", "to the old address")
	wantVerified(w.Bob, ua.Inbox)
	check.Eventually(t, "the notice is in the directory", func() bool { return published(t, w.C, before) == 1 })
}

func TestTheDirectoryLeadsOnFromServersThatAreGone(t *testing.T) {
	t.Parallel()
	tree := tatest.Grow(t, []keys.Domain{"b.example", "d.example", "e.example", "c.example", "a.example"})
	b, d, e, c, a := tree[0], tree[1], tree[2], tree[3], tree[4]
	alice := uatest.Join(t, a, a.AddUser("alice"))
	alice.RelocateTo(c, "ally")
	alice.RelocateTo(e, "al")
	check.Eventually(t, "her new server has put both addresses in the directory", func() bool { return published(t, e, before) > 0 && published(t, e, after) > 0 })
	a.Stop()
	bob := uatest.Join(t, b, b.AddUser("bob"))
	bob.Deliver("with one gone", before)
	tree.Outlast(a)
	c.Stop()
	dave := uatest.Join(t, d, d.AddUser("dave"))
	dave.Deliver("with both gone", before)
	check.Same(t, "his contacts", contacts(dave), []string{"al@e.example accepted"})
	alice.MustSync()
	check.Equal(t, "what she has", len(alice.MustList(ua.All)), 2)
}

func published(t *testing.T, s *tatest.Server, address string) int {
	found, _ := s.Agent().Directory().Get(t.Context(), record.Query{Key: wire.Departures.Key(address), Form: record.Signed})
	return len(found)
}
