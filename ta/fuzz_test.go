package ta

import (
	"context"
	"errors"
	"maps"
	"slices"
	"testing"
	"time"

	"example.org/ums/contentlist"
	"example.org/ums/internal/check"
	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/bus"
	"example.org/ums/ta/directory/ring"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/store"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/link"
	"example.org/ums/ta/wire/record"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/tism/filter"
)

// bench is an agent with one caller in each role. Its store is checked at the end.
type bench struct {
	*Agent
	alice   *sample.Person
	callers []bus.Request
}

func benchKey(name keys.Label) keys.Public { return keys.Secret{1}.Derive(name).Signer().Public() }

func newBench(t testing.TB) *bench {
	dir := t.TempDir()
	if err := Init(dir, "a.example", keys.NewPhrase()); err != nil {
		t.Fatal(err)
	}
	b := &bench{Agent: check.Sure(Open(Config{Dir: dir, Domain: "a.example"})), alice: sample.NewPerson("alice@a.example")}
	// An input may name any address. With its context ended, the agent dials none.
	b.stop()
	b.node.SetMembers(nil)
	t.Cleanup(func() {
		findings, err := b.store.Check(context.Background())
		if err = errors.Join(err, b.Close()); err != nil || findings.Faults > 0 {
			t.Errorf("checking: %v %q", err, findings.Damage)
		}
	})
	first, further := keys.Hash{1}, keys.Hash{2}
	check.Sure(store.Do(b.store, store.AddAccount{Name: "alice", Quota: 64 << 20, TokenHash: first}))
	reader := check.Sure(store.Do(b.store, store.Redeem{TokenHash: first, Key: benchKey("reader"), Name: "reader", Founding: b.alice.Founding}))
	check.Sure(store.Do(b.store, store.AddTicket{Maker: reader.Device, TicketRequest: wire.TicketRequest{TokenHash: further, SendOnly: true}}))
	check.Sure(store.Do(b.store, store.Redeem{TokenHash: further, Key: benchKey("sender"), Name: "sender"}))
	check.Sure(store.Do(b.store, store.Locate{Link: benchLink("b.example"), Linked: true}))
	check.Sure(store.Do(b.store, store.Greet{Domain: "b.example", Key: benchKey("b.example")}))
	b.callers = []bus.Request{
		{Lane: link.Guest, Key: benchKey("guest")},
		{Lane: link.Device, Key: benchKey("sender")},
		{Lane: link.Device, Key: benchKey("reader")},
		{Lane: link.Peer, Key: benchKey("b.example")},
		{Lane: link.Operator, Key: b.keys.operator().Public()},
	}
	return b
}

func benchLink(domain keys.Domain) wire.PeerLink {
	return wire.PeerLink{Version: keys.Current, Domain: domain, Key: benchKey(keys.Label(domain)), Endpoints: []string{"127.0.0.1:0"}}
}

type seeds map[string][]byte

func seed[Q, R any](s seeds, op wire.Op[Q, R], request Q) { s[op.Name] = codec.Encode(request) }

// seeds returns a well-formed request for each operation.
func (b *bench) seeds() seeds {
	s, now, board := seeds{}, b.now(), sample.NewTarget("a.example", tism.Keep, target.Lifetime{Retention: 60})
	own, large := b.alice.Own, b.alice.Write(tism.MaxSmall+1, now)
	item, listing := b.alice.Note(own, now), wire.Listing{Target: own.ID, Grant: new(check.Sure(own.Grant(benchKey("b.example"), tism.MaxTime)))}
	for _, op := range []string{
		wire.Standing.Name, wire.Clock.Name, wire.Devices.Name, wire.Report.Name, wire.Check.Name,
		wire.Postage.Name, wire.Domains.Name, wire.Gateway.Name, wire.Organisation.Name,
	} {
		s[op] = codec.Encode(wire.Nothing{})
	}
	const list = "dev@a.example"
	seed(s, wire.OpenList, wire.ListOpening{Address: list, Target: own.ID})
	seed(s, wire.Entrust, wire.ListKeys{Target: own.ID, Sealed: []byte("keys")})
	seed(s, wire.Lists, "")
	seed(s, wire.Rewound, wire.LostTime{To: now})
	seed(s, wire.Dump, wire.DumpRequest{Batch: 1})
	seed(s, wire.RemoveList, list)
	seed(s, wire.FindList, list)
	seed(s, wire.Subscribers, wire.ListPage[wire.Handle]{List: list})
	seed(s, wire.Subscribe, wire.Subscription{List: list, Address: "carol@c.example", Step: wire.Ask})
	seed(s, wire.HeldMail, wire.ListPage[keys.Hash]{List: list})
	seed(s, wire.Moderate, wire.Moderation{List: list, Approve: true})
	seed(s, wire.ConsultList, wire.ListQuery{List: list})
	seed(s, wire.Hold, wire.Held{List: list, MarkedItem: wire.MarkedItem{Item: item}})
	seed(s, wire.ListWork, "")
	seed(s, wire.SubscriberCard, b.alice.Address)
	seed(s, wire.Reseal, wire.Resealed{Copy: item.Entry.ID(), Item: item})
	seed(s, wire.ListDone, wire.Done{List: list, TISM: item.TISM, Copies: []wire.ListCopy{{Entry: item.Entry}}})
	seed(s, wire.Hello, wire.HelloRequest{Domain: "b.example"})
	seed(s, wire.Join, wire.JoinRequest{Device: "laptop", Founding: b.alice.Founding})
	seed(s, wire.Recover, wire.RecoverRequest{Name: "alice", Device: "laptop"})
	seed(s, wire.Ticket, wire.TicketRequest{Parcel: []byte("parcel")})
	seed(s, wire.Rekey, wire.RekeyRequest{Name: "alice", Holds: 2})
	seed(s, wire.Prepare, wire.Founding{})
	seed(s, wire.Salt, target.ID{})
	seedMoves(s)
	seed(s, wire.Renew, wire.Renewal{})
	seed(s, wire.Revoke, benchKey("guest"))
	seed(s, wire.Submit, []wire.Post{own.Own(item), {Item: b.alice.Note(board, now), Home: "c.example", Memo: []byte("memo")}})
	seed(s, wire.Cancel, item.Entry.ID())
	seed(s, wire.Sync, wire.SyncRequest{Cursor: wire.Cursor{Seq: 1}, Refresh: true})
	seed(s, wire.Deliver, []target.Item{item, own.Removal(now, item)})
	seed(s, wire.Upload, wire.UploadRequest{TISM: *large.TISM, Entry: new(b.alice.Post(own, large, now).Entry)})
	seed(s, wire.Put, wire.Chunk{TISM: large.ID(), Data: []byte("chunk")})
	seed(s, wire.Get, wire.GetRequest{TISM: large.ID(), Target: own.ID, Home: "c.example"})
	seed(s, wire.Gather, wire.GatherRequest{TISM: *large.TISM, Target: own.ID, Home: "c.example"})
	seed(s, wire.Attend, wire.Attendance{Listing: listing, Lease: []byte("lease")})
	seed(s, wire.Present, wire.PresentRequest{Listing: listing})
	seed(s, wire.Cast, wire.CastRequest{Target: own.ID, Home: "a.example", Items: []target.Item{item}})
	seed(s, wire.Listen, wire.ListenRequest{Target: own.ID})
	books := []filter.Filter{check.Sure(filter.Parse("year > 1930"))}
	query := wire.Query{Filter: books[0], Key: keys.Secret{1}.Opener().Recipient()}
	seed(s, wire.Register, wire.Interests{Session: wire.Session{1}, Subscriptions: books, Offers: books, Standing: []wire.Query{query}})
	seed(s, wire.Poll, wire.PollRequest{Session: wire.Session{1}})
	seed(s, wire.Hangup, wire.Session{2})
	seed(s, wire.Emit, wire.Publication{Attrs: filter.Attrs{"year": filter.Int(1939)}})
	seed(s, wire.Inquire, wire.Inquiry{Session: wire.Session{1}, Query: query})
	seed(s, wire.Retrace, wire.Missive{From: &wire.Trail{}, Sealed: []byte("sealed")})
	seed(s, wire.Respond, wire.Response{Session: wire.Session{1}})
	seed(s, wire.Card, b.alice.Address)
	seed(s, wire.Proclaim, wire.ProclaimRequest{Charter: *board.Amend(func(terms *target.Terms) { terms.Mirrors = []keys.Domain{"b.example"} })})
	seed(s, wire.FinalList, wire.FinalRequest{Listing: listing})
	seed(s, wire.Removals, wire.RemovalsRequest{Target: own.ID, Posts: sample.IDs(item)})
	seed(s, wire.Shed, wire.ShedRequest{Domain: "b.example"})
	seed(s, wire.Allow, wire.Allowance{Domain: "b.example", Bytes: 1 << 20})
	seed(s, wire.Describe, wire.Place{Target: own.ID, Home: "a.example"})
	seed(s, wire.Issuers, []keys.Domain{"a.example", "b.example", "c.example"})
	seed(s, wire.Enact, wire.EnactRequest{Charter: board.Charter})
	seed(s, wire.Follow, wire.FollowRequest{Home: "a.example", Grant: check.Sure(board.Grant(b.signer.Public(), now.Add(time.Hour)))})
	seed(s, wire.Unfollow, board.ID)
	seed(s, wire.SetOffer, wire.OfferChange{Filter: check.Sure(filter.Parse("n = 1")), Key: wire.NoteKey{Key: keys.Secret{1}.Opener().Recipient()}})
	seed(s, wire.Offers, wire.Nothing{})
	seed(s, wire.SendNote, wire.Sending{To: &wire.Trail{}, From: wire.Pigeonhole{1}})
	seed(s, wire.Notes, wire.Nothing{})
	seed(s, wire.AttendNotes, wire.Pigeonhole{2})
	seed(s, wire.LeaveNotes, wire.Pigeonhole{1})
	seed(s, wire.FileNote, wire.NoteFiling{Item: &item, Memo: []byte("memo")})
	seed(s, wire.FindNote, wire.NoteID{})
	seed(s, wire.WebSite, "a.example")
	seed(s, wire.Exhibit, wire.ExhibitRequest{Name: "notes", Earlier: own.ID})
	seed(s, wire.Browse, wire.BrowseRequest{Name: "notes", Links: []wire.Link{{Target: own.ID}}, Limit: 1, Before: item.Entry.ID()})
	value := record.NewImmutable([]byte("value"))
	leased, wanted := value.Lease(b.signer, now, time.Hour), record.Query{Key: value.Slot.Key, Form: record.Immutable}
	seed(s, wire.PutRecord, wire.RecordOrder{Record: value, TTL: time.Hour, Keep: true})
	seed(s, wire.GetRecords, wire.RecordQuery{Query: wanted, After: &wire.RecordCursor{}})
	seed(s, wire.FindAlias, wire.AliasQuery{Address: "help@a.example", Moves: 1})
	seed(s, wire.SetAlias, wire.AliasOrder{})
	seed(s, wire.Aliases, "")
	seed(s, wire.DropAlias, "help@a.example")
	seed(s, wire.KeptRecords, record.Slot{})
	seed(s, wire.ReleaseRecord, value.Slot)
	seed(s, wire.FindTargets, "garden birds")
	seed(s, wire.AwaitListing, "birds")
	seed(s, wire.PickMirrors, wire.MirrorWish{Count: 1, Except: []keys.Domain{"b.example"}})
	seed(s, wire.MirrorRoom, wire.Nothing{})
	seed(s, wire.RingPut, leased)
	seed(s, wire.RingRead, wire.RingQuery{Query: wanted})
	seed(s, wire.RingMend, []record.Leased{leased})
	seed(s, wire.RingSurvey, wire.RingArcs{Arcs: []byte{0, 255}})
	seed(s, wire.RingCompare, wire.RingRound{})
	seed(s, wire.RingFetch, []contentlist.ID{ring.ID(leased)})
	seed(s, wire.RingRecall, wanted)
	seed(s, wire.Hooks, wire.Nothing{})
	seed(s, wire.SetHook, wire.HookChange{Hook: wire.Hook{ID: keys.Hash{1}, Target: own.ID, Sealed: []byte("key")}})
	seed(s, wire.FindHook, keys.Hash{1})
	seed(s, wire.PostByHook, wire.HookPost{Hook: keys.Hash{1}, Item: item, Key: keys.Hash{2}})
	seed(s, wire.Circulate, wire.Circulation{Next: 1, Withdrawals: []wire.Withdrawal{{Time: now}}})
	seed(s, wire.Bulletins, wire.BulletinRequest{After: 1})
	seed(s, wire.Unannounced, wire.Nothing{})
	seed(s, wire.Announce, []wire.Digested{{Entry: item.Entry.ID()}})
	seed(s, wire.Climb, wire.ClimbRequest{Steps: 1})
	seed(s, wire.Graft, wire.Branch{1})
	seed(s, wire.Carry, wire.Carriage{Branch: wire.Branch{1}, Frames: [][]byte{{0xa0}}, Depth: 1})
	seed(s, wire.Roll, wire.RollCursor{Edition: 1, Change: 1})
	seed(s, wire.Tunnel, wire.Segment{From: "b.example", To: "a.example", Number: 1, Data: []byte{1}})
	seed(s, wire.Members, "")
	seed(s, wire.Survey, own.ID)
	seed(s, wire.Meet, []wire.Visit{{Target: own.ID, Grant: listing.Grant, Charter: &own.Charter, List: &wire.Digest{Count: 1}, Subscribe: true}})
	seed(s, wire.Appoint, []target.Charter{own.Charter})
	seed(s, wire.Push, []wire.Fresh{{Target: own.ID, Items: []target.Item{item}, Named: sample.IDs(item)}})
	seed(s, wire.Mend, wire.Nothing{})
	seed(s, wire.Spare, item.Entry.Pointer.TISM)
	seed(s, wire.Supply, wire.Replacement{Entry: &item.Entry})
	seed(s, wire.Restore, []target.Item{item})
	seed(s, wire.Compare, wire.CompareRequest{Listing: listing, Message: []byte{0xa0}})
	seed(s, wire.Fetch, wire.FetchRequest{Listing: listing, Entries: sample.IDs(item)})
	seed(s, wire.Canvass, wire.CanvassRequest{Target: board.ID, Members: []keys.Domain{"b.example"}})
	seed(s, wire.Publish, wire.Opening{Name: "board", Target: board.ID, Read: board.Read})
	seed(s, wire.OpenNames, "a")
	seed(s, wire.Seek, wire.OpenName{Name: "board", Domain: "a.example"})
	seed(s, wire.AddUser, wire.AddUserRequest{Name: "bob", Quota: 1})
	seed(s, wire.Users, "a")
	seed(s, wire.DisableUser, wire.Switch{Name: "bob", Disabled: true})
	seed(s, wire.Appraise, "alice")
	seed(s, wire.RemoveUser, wire.RemovalOrder{Name: "bob"})
	seed(s, wire.Bequeath, wire.Bequest{From: "alice", To: "bob", Targets: []target.ID{own.ID}})
	seed(s, wire.ActAs, wire.DeviceRequest{Op: wire.Devices.Name})
	seed(s, wire.TellLeft, wire.Farewell{Name: "bob", Since: now, Grant: *listing.Grant})
	seed(s, wire.TraceMessage, "a")
	seed(s, wire.AddPeer, benchLink("other.test"))
	seed(s, wire.Peers, "a")
	seed(s, wire.BlockPeer, "other.test")
	seed(s, wire.RemovePeer, "other.test")
	seed(s, wire.Queue, []byte("c"))
	seed(s, wire.SetQuota, wire.Account{Name: "alice", Quota: 1 << 30})
	seed(s, wire.Retry, "c.example")
	seed(s, wire.Licence, b.alice.Address)
	b.seedMail(s)
	return s
}

func (b *bench) seedMail(s seeds) {
	marked, support := wire.MarkedItem{Item: b.alice.Note(b.alice.Inbox, b.now()), Mark: keys.Hash{1}}, wire.Alias{Name: "support"}
	seed(s, wire.Admit, wire.Admission{Items: []wire.MarkedItem{marked}, Internet: true})
	seed(s, wire.Marked, wire.MarkedRequest{Target: b.alice.Inbox.ID, Marks: []keys.Hash{marked.Mark}})
	seed(s, wire.Expand, "support@a.example")
	seed(s, wire.Resolve, "postmaster@a.example")
	seed(s, wire.AddDomain, "further.example")
	seed(s, wire.RemoveDomain, "further.example")
	seed(s, wire.Share, wire.Shared{Alias: support, Members: []keys.Name{"alice"}})
	seed(s, wire.Shares, wire.Alias{})
	seed(s, wire.Unshare, support)
	password := wire.Password{Label: "phone", Sealed: []byte("sealed")}
	seed(s, wire.AddHosted, wire.AddHostedRequest{
		AddUserRequest: wire.AddUserRequest{Name: "carol"}, Founding: *sample.NewPerson("carol@a.example").Founding,
		Device: benchKey("carol"), Vault: wire.Vault{Escrow: []byte("escrow"), Passwords: []wire.Password{password}},
	})
	seed(s, wire.Hosted, "carol")
	seed(s, wire.Certify, "carol")
	seed(s, wire.SetPassword, wire.PasswordRequest{Name: "carol", Password: password})
	seed(s, wire.RemovePassword, wire.PasswordRequest{Name: "carol", Password: password})
}

// try makes a request in every role. None may make the agent panic, fail for a
// reason of its own or overfill a reply.
func (b *bench) try(t *testing.T, op string, body []byte) {
	t.Helper()
	for _, request := range b.callers {
		request.Op, request.Body = op, body
		reply, err := b.serve(t.Context(), request)
		if _, hasKind := errors.AsType[*wire.Error](err); err != nil && !hasKind || len(reply) > link.MaxPayload {
			t.Fatalf("%s in the %s lane: %d bytes, %v", op, request.Lane, len(reply), err)
		}
	}
}

func TestEmptyRequestsDoNoHarm(t *testing.T) {
	b := newBench(t)
	for _, op := range b.Operations() {
		for _, body := range [][]byte{nil, {0xf6}, {0xa0}, {0x81, 0xf6}, {0x81, 0xa0}} { // null, {}, [null], [{}]
			b.try(t, op, body)
		}
	}
}

func FuzzRequest(f *testing.F) {
	b := newBench(f)
	ops, seeds := b.Operations(), b.seeds()
	sample.Equal(f, "every operation has a seed", slices.Equal(slices.Sorted(maps.Keys(seeds)), ops), true)
	for op, name := range ops {
		f.Add(uint8(op), seeds[name])
	}
	f.Fuzz(func(t *testing.T, op uint8, body []byte) { b.try(t, ops[int(op)%len(ops)], body) })
}

func seedMoves(s seeds) {
	who := wire.Consignee{Name: "alice", To: "ally@c.example"}
	seed(s, wire.MovesOf, "alice@a.example")
	seed(s, wire.Arrive, wire.ArrivalRequest{Trial: &wire.Trial{Size: 1, Names: []string{"notes"}}})
	seed(s, wire.Rejoin, "alice")
	seed(s, wire.PlanMove, wire.MovePlan{})
	seed(s, wire.Rehome, wire.RehomeRequest{To: who.To, Rehomings: []wire.Rehoming{{}}})
	seed(s, wire.Depart, wire.Departure{To: who.To, Quota: 1})
	seed(s, wire.Consign, who)
	seed(s, wire.ConsignTargets, wire.ConsignedPage[target.ID]{Consignee: who})
	seed(s, wire.ConsignHoldings, wire.ConsignedPage[wire.HoldingsPlace]{Consignee: who})
	seed(s, wire.ConsignRecords, wire.ConsignedPage[record.Slot]{Consignee: who})
	seed(s, wire.ConsignOutcomes, wire.ConsignedPage[uint64]{Consignee: who})
	seed(s, wire.Relinquish, who)
	seed(s, wire.PassOn, wire.PeerRequest{To: "c.example", Op: wire.MovesOf.Name})
}
