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
	"example.org/ums/ta/store/peering"
	"example.org/ums/ta/store/users"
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
	check.Sure(store.Do(b.store, users.AddAccount{Name: "alice", Quota: 64 << 20, TokenHash: first}))
	reader := check.Sure(store.Do(b.store, users.Redeem{TokenHash: first, Key: benchKey("reader"), Name: "reader", Founding: b.alice.Founding}))
	check.Sure(store.Do(b.store, users.AddTicket{Maker: reader.Device, TicketRequest: wire.TicketRequest{TokenHash: further, SendOnly: true}}))
	check.Sure(store.Do(b.store, users.Redeem{TokenHash: further, Key: benchKey("sender"), Name: "sender"}))
	check.Sure(store.Do(b.store, peering.Locate{Link: benchLink("b.example"), Linked: true}))
	check.Sure(store.Do(b.store, peering.Greet{Domain: "b.example", Key: benchKey("b.example")}))
	b.callers = []bus.Request{
		{Lane: link.Guest, Key: benchKey("guest")},
		{Lane: link.Device, Key: benchKey("sender")},
		{Lane: link.Device, Key: benchKey("reader")},
		{Lane: link.Peer, Key: benchKey("b.example")},
		{Lane: link.Operator, Key: b.keys.Operator().Public()},
	}
	return b
}

func benchLink(domain keys.Domain) wire.PeerLink {
	return wire.PeerLink{Version: keys.Current, Domain: domain, Key: benchKey(keys.Label(domain)), Endpoints: []string{"127.0.0.1:0"}}
}

type seeds map[string][]byte

func sow[Q, R any](s seeds, op wire.Op[Q, R], request Q) { s[op.Name] = codec.Encode(request) }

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
	sow(s, wire.OpenList, wire.ListOpening{Address: list, Target: own.ID})
	sow(s, wire.Entrust, wire.ListKeys{Target: own.ID, Sealed: []byte("keys")})
	sow(s, wire.Lists, "")
	sow(s, wire.Rewound, wire.LostTime{To: now})
	sow(s, wire.Dump, wire.DumpRequest{Batch: 1})
	sow(s, wire.RemoveList, list)
	sow(s, wire.FindList, list)
	sow(s, wire.Subscribers, wire.ListPage[wire.Handle]{List: list})
	sow(s, wire.Subscribe, wire.Subscription{List: list, Address: "carol@c.example", Step: wire.Ask})
	sow(s, wire.HeldMail, wire.ListPage[keys.Hash]{List: list})
	sow(s, wire.Moderate, wire.Moderation{List: list, Approve: true})
	sow(s, wire.ConsultList, wire.ListQuery{List: list})
	sow(s, wire.Hold, wire.Held{List: list, MarkedItem: wire.MarkedItem{Item: item}})
	sow(s, wire.ListWork, "")
	sow(s, wire.SubscriberCard, b.alice.Address)
	sow(s, wire.Reseal, wire.Resealed{Copy: item.Entry.ID(), Item: item})
	sow(s, wire.ListDone, wire.Done{List: list, TISM: item.TISM, Copies: []wire.ListCopy{{Entry: item.Entry}}})
	sow(s, wire.Hello, wire.HelloRequest{Domain: "b.example"})
	sow(s, wire.Join, wire.JoinRequest{Device: "laptop", Founding: b.alice.Founding})
	sow(s, wire.Recover, wire.RecoverRequest{Name: "alice", Device: "laptop"})
	sow(s, wire.Ticket, wire.TicketRequest{Parcel: []byte("parcel")})
	sow(s, wire.Rekey, wire.RekeyRequest{Name: "alice", Holds: 2})
	sow(s, wire.Prepare, wire.Founding{})
	sow(s, wire.Salt, target.ID{})
	seedMoves(s)
	sow(s, wire.Renew, wire.Renewal{})
	sow(s, wire.Revoke, benchKey("guest"))
	sow(s, wire.Submit, []wire.Post{own.Own(item), {Item: b.alice.Note(board, now), Home: "c.example", Memo: []byte("memo")}})
	sow(s, wire.Arrived, []target.EntryID{item.Entry.ID()})
	sow(s, wire.Cancel, item.Entry.ID())
	sow(s, wire.Sync, wire.SyncRequest{Cursor: wire.Cursor{Seq: 1}, Refresh: true})
	sow(s, wire.Deliver, []target.Item{item, own.Removal(now, item)})
	sow(s, wire.Upload, wire.UploadRequest{TISM: *large.TISM, Entry: new(b.alice.Post(own, large, now).Entry)})
	sow(s, wire.Put, wire.Chunk{TISM: large.ID(), Data: []byte("chunk")})
	sow(s, wire.Get, wire.GetRequest{TISM: large.ID(), Target: own.ID, Home: "c.example"})
	sow(s, wire.Gather, wire.GatherRequest{TISM: *large.TISM, Target: own.ID, Home: "c.example"})
	sow(s, wire.Attend, wire.Attendance{Listing: listing, Lease: []byte("lease")})
	sow(s, wire.Present, wire.PresentRequest{Listing: listing})
	sow(s, wire.Cast, wire.CastRequest{Target: own.ID, Home: "a.example", Items: []target.Item{item}})
	sow(s, wire.Listen, wire.ListenRequest{Target: own.ID})
	books := []filter.Filter{check.Sure(filter.Parse("year > 1930"))}
	query := wire.Query{Filter: books[0], Key: keys.Secret{1}.Opener().Recipient()}
	sow(s, wire.Register, wire.Interests{Session: wire.Session{1}, Subscriptions: books, Offers: books, Standing: []wire.Query{query}})
	sow(s, wire.Poll, wire.PollRequest{Session: wire.Session{1}})
	sow(s, wire.Hangup, wire.Session{2})
	sow(s, wire.Emit, wire.Publication{Attrs: filter.Attrs{"year": filter.Int(1939)}})
	sow(s, wire.Inquire, wire.Inquiry{Session: wire.Session{1}, Query: query})
	sow(s, wire.Retrace, wire.Missive{From: &wire.Trail{}, Sealed: []byte("sealed")})
	sow(s, wire.Respond, wire.Response{Session: wire.Session{1}})
	sow(s, wire.Card, b.alice.Address)
	sow(s, wire.Proclaim, wire.ProclaimRequest{Charter: *board.Amend(func(terms *target.Terms) { terms.Mirrors = []keys.Domain{"b.example"} })})
	sow(s, wire.FinalList, wire.FinalRequest{Listing: listing})
	sow(s, wire.Removals, wire.RemovalsRequest{Target: own.ID, Posts: sample.IDs(item)})
	sow(s, wire.Shed, wire.ShedRequest{Domain: "b.example"})
	sow(s, wire.Allow, wire.Allowance{Domain: "b.example", Bytes: 1 << 20})
	sow(s, wire.Describe, wire.Place{Target: own.ID, Home: "a.example"})
	sow(s, wire.Issuers, []keys.Domain{"a.example", "b.example", "c.example"})
	sow(s, wire.Enact, wire.EnactRequest{Charter: board.Charter})
	sow(s, wire.Follow, wire.FollowRequest{Home: "a.example", Grant: check.Sure(board.Grant(b.signer.Public(), now.Add(time.Hour)))})
	sow(s, wire.Unfollow, board.ID)
	sow(s, wire.SetOffer, wire.OfferChange{Filter: check.Sure(filter.Parse("n = 1")), Key: wire.NoteKey{Key: keys.Secret{1}.Opener().Recipient()}})
	sow(s, wire.Offers, wire.Nothing{})
	sow(s, wire.SendNote, wire.Sending{To: &wire.Trail{}, From: wire.Pigeonhole{1}})
	sow(s, wire.Notes, wire.Nothing{})
	sow(s, wire.AttendNotes, wire.Pigeonhole{2})
	sow(s, wire.LeaveNotes, wire.Pigeonhole{1})
	sow(s, wire.FileNote, wire.NoteFiling{Item: &item, Memo: []byte("memo")})
	sow(s, wire.FindNote, wire.NoteID{})
	sow(s, wire.WebSite, "a.example")
	sow(s, wire.Exhibit, wire.ExhibitRequest{Name: "notes", Earlier: own.ID})
	sow(s, wire.Browse, wire.BrowseRequest{Name: "notes", Links: []wire.Link{{Target: own.ID}}, Limit: 1, Before: item.Entry.ID()})
	value := record.NewImmutable([]byte("value"))
	leased, wanted := value.Lease(b.signer, now, time.Hour), record.Query{Key: value.Slot.Key, Form: record.Immutable}
	sow(s, wire.PutRecord, wire.RecordOrder{Record: value, TTL: time.Hour, Keep: true})
	sow(s, wire.GetRecords, wire.RecordQuery{Query: wanted, After: &wire.RecordCursor{}})
	sow(s, wire.FindAlias, wire.AliasQuery{Address: "help@a.example", Moves: 1})
	sow(s, wire.SetAlias, wire.AliasOrder{})
	sow(s, wire.Aliases, "")
	sow(s, wire.DropAlias, "help@a.example")
	sow(s, wire.KeptRecords, record.Slot{})
	sow(s, wire.ReleaseRecord, value.Slot)
	sow(s, wire.FindTargets, "garden birds")
	sow(s, wire.AwaitListing, "birds")
	sow(s, wire.InTree, wire.Nothing{})
	sow(s, wire.PickMirrors, wire.MirrorWish{Count: 1, Except: []keys.Domain{"b.example"}})
	sow(s, wire.MirrorRoom, wire.Nothing{})
	sow(s, wire.RingPut, leased)
	sow(s, wire.RingRead, wire.RingQuery{Query: wanted})
	sow(s, wire.RingMend, []record.Leased{leased})
	sow(s, wire.RingSurvey, wire.RingArcs{Arcs: []byte{0, 255}})
	sow(s, wire.RingCompare, wire.RingRound{})
	sow(s, wire.RingFetch, []contentlist.ID{ring.ID(leased)})
	sow(s, wire.RingRecall, wanted)
	sow(s, wire.Hooks, wire.Nothing{})
	sow(s, wire.SetHook, wire.HookChange{Hook: wire.Hook{ID: keys.Hash{1}, Target: own.ID, Sealed: []byte("key")}})
	sow(s, wire.FindHook, keys.Hash{1})
	sow(s, wire.PostByHook, wire.HookPost{Hook: keys.Hash{1}, Item: item, Key: keys.Hash{2}})
	sow(s, wire.Circulate, wire.Circulation{Next: 1, Withdrawals: []wire.Withdrawal{{Time: now}}})
	sow(s, wire.Bulletins, wire.BulletinRequest{After: 1})
	sow(s, wire.Unannounced, wire.Nothing{})
	sow(s, wire.Announce, []wire.Digested{{Entry: item.Entry.ID()}})
	sow(s, wire.Climb, wire.ClimbRequest{Steps: 1})
	sow(s, wire.Graft, wire.Branch{1})
	sow(s, wire.Carry, wire.Carriage{Branch: wire.Branch{1}, Frames: [][]byte{{0xa0}}, Depth: 1})
	sow(s, wire.Roll, wire.RollCursor{Edition: 1, Change: 1})
	sow(s, wire.Tunnel, wire.Segment{From: "b.example", To: "a.example", Number: 1, Data: []byte{1}})
	sow(s, wire.Members, "")
	sow(s, wire.Survey, own.ID)
	sow(s, wire.Meet, []wire.Visit{{Target: own.ID, Grant: listing.Grant, Charter: &own.Charter, List: &wire.Digest{Count: 1}, Subscribe: true}})
	sow(s, wire.Appoint, []target.Charter{own.Charter})
	sow(s, wire.Push, []wire.Fresh{{Target: own.ID, Items: []target.Item{item}, Named: sample.IDs(item)}})
	sow(s, wire.Mend, wire.Nothing{})
	sow(s, wire.Spare, item.Entry.Pointer.TISM)
	sow(s, wire.Supply, wire.Replacement{Entry: &item.Entry})
	sow(s, wire.Restore, []target.Item{item})
	sow(s, wire.Compare, wire.CompareRequest{Listing: listing, Message: []byte{0xa0}})
	sow(s, wire.Fetch, wire.FetchRequest{Listing: listing, Entries: sample.IDs(item)})
	sow(s, wire.Canvass, wire.CanvassRequest{Target: board.ID, Members: []keys.Domain{"b.example"}})
	sow(s, wire.Publish, wire.Opening{Name: "board", Target: board.ID, Read: board.Read})
	sow(s, wire.OpenNames, "a")
	sow(s, wire.Seek, wire.OpenName{Name: "board", Domain: "a.example"})
	sow(s, wire.AddUser, wire.AddUserRequest{Name: "bob", Quota: 1})
	sow(s, wire.Users, "a")
	sow(s, wire.DisableUser, wire.Switch{Name: "bob", Disabled: true})
	sow(s, wire.Appraise, "alice")
	sow(s, wire.RemoveUser, wire.RemovalOrder{Name: "bob"})
	sow(s, wire.Bequeath, wire.Bequest{From: "alice", To: "bob", Targets: []target.ID{own.ID}})
	sow(s, wire.ActAs, wire.DeviceRequest{Op: wire.Devices.Name})
	sow(s, wire.TellLeft, wire.Farewell{Name: "bob", Since: now, Grant: *listing.Grant})
	sow(s, wire.TraceMessage, "a")
	sow(s, wire.AddPeer, benchLink("other.test"))
	sow(s, wire.Peers, "a")
	sow(s, wire.BlockPeer, "other.test")
	sow(s, wire.RemovePeer, "other.test")
	sow(s, wire.Queue, []byte("c"))
	sow(s, wire.SetQuota, wire.Account{Name: "alice", Quota: 1 << 30})
	sow(s, wire.OperatorLogin, wire.Nothing{})
	sow(s, wire.SetOperatorLogin, keys.Hash{1})
	sow(s, wire.Retry, "c.example")
	sow(s, wire.Licence, b.alice.Address)
	b.seedMail(s)
	return s
}

func (b *bench) seedMail(s seeds) {
	marked, support := wire.MarkedItem{Item: b.alice.Note(b.alice.Inbox, b.now()), Mark: keys.Hash{1}}, wire.Alias{Name: "support"}
	sow(s, wire.Admit, wire.Admission{Items: []wire.MarkedItem{marked}, Internet: true})
	sow(s, wire.Marked, wire.MarkedRequest{Target: b.alice.Inbox.ID, Marks: []keys.Hash{marked.Mark}})
	sow(s, wire.Expand, "support@a.example")
	sow(s, wire.Resolve, "postmaster@a.example")
	sow(s, wire.AddDomain, "further.example")
	sow(s, wire.RemoveDomain, "further.example")
	sow(s, wire.Share, wire.Shared{Alias: support, Members: []keys.Name{"alice"}})
	sow(s, wire.Shares, wire.Alias{})
	sow(s, wire.Unshare, support)
	password := wire.Password{Label: "phone", Sealed: []byte("sealed")}
	sow(s, wire.AddHosted, wire.AddHostedRequest{
		AddUserRequest: wire.AddUserRequest{Name: "carol"}, Founding: *sample.NewPerson("carol@a.example").Founding,
		Device: benchKey("carol"), Vault: wire.Vault{Escrow: []byte("escrow"), Passwords: []wire.Password{password}},
	})
	sow(s, wire.Hosted, "carol")
	sow(s, wire.Certify, "carol")
	sow(s, wire.SetPassword, wire.PasswordRequest{Name: "carol", Password: password})
	sow(s, wire.RemovePassword, wire.PasswordRequest{Name: "carol", Password: password})
	sow(s, wire.SentOn, "carol")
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
	sow(s, wire.MovesOf, "alice@a.example")
	sow(s, wire.Arrive, wire.ArrivalRequest{Trial: &wire.Trial{Size: 1, Names: []string{"notes"}}})
	sow(s, wire.Rejoin, "alice")
	sow(s, wire.PlanMove, wire.MovePlan{})
	sow(s, wire.Rehome, wire.RehomeRequest{To: who.To, Rehomings: []wire.Rehoming{{}}})
	sow(s, wire.Depart, wire.Departure{To: who.To, Quota: 1})
	sow(s, wire.Consign, who)
	sow(s, wire.ConsignTargets, wire.ConsignedPage[target.ID]{Consignee: who})
	sow(s, wire.ConsignHoldings, wire.ConsignedPage[wire.HoldingsPlace]{Consignee: who})
	sow(s, wire.ConsignRecords, wire.ConsignedPage[record.Slot]{Consignee: who})
	sow(s, wire.ConsignOutcomes, wire.ConsignedPage[uint64]{Consignee: who})
	sow(s, wire.Relinquish, who)
	sow(s, wire.PassOn, wire.PeerRequest{To: "c.example", Op: wire.MovesOf.Name})
}
