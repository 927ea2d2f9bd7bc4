package ta_test

import (
	"context"
	"runtime"
	"sync/atomic"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/link"
	"example.org/ums/target"
	"example.org/ums/tism"
)

func admission(internet bool, items ...target.Item) wire.Admission {
	a := wire.Admission{Internet: internet}
	for _, item := range items {
		a.Items = append(a.Items, wire.MarkedItem{Item: item})
	}
	return a
}

func TestWhatADeviceMayHaveAdmitted(t *testing.T) {
	alice := alone(t)
	bob, now := join(t, alice.server, "bob"), alice.now()
	note, forged := alice.Note(alice.Own, now), alice.Note(alice.Own, now)
	forged.Entry.Signature[0] ^= 1
	refused(alice.client, wire.Denied, wire.Admit, admission(false, note, forged))
	refused(alice.client, wire.Denied, wire.Admit, admission(false, note, alice.Note(bob.Inbox, now)))
	refused(alice.client, wire.Denied, wire.Admit, admission(true, note))
	refused(alice.client, wire.Invalid, wire.Admit, admission(false, note, alice.Own.Removal(now, note)))
	refused(alice.client, wire.Denied, wire.Marked, wire.MarkedRequest{Target: bob.Inbox.ID})
	refused(alice.client, wire.TooLarge, wire.Marked, wire.MarkedRequest{Target: alice.Own.ID, Marks: make([]keys.Hash, wire.MaxItems+1)})
	alice.has()

	witness := call(alice.client, wire.Admit, admission(false, note)).Witness
	alice.has(note)
	sample.Equal(t, "the witness", witness, alice.feed(false).Cursor)
}

func TestTheBodyOfRefusedMailIsNotKept(t *testing.T) {
	alice := alone(t)
	s := alice.server
	offer := func() (target.Item, sample.Message, error) {
		m := alice.Write(sample.Large, alice.now())
		item := alice.Post(alice.Inbox, m, alice.now())
		sample.Equal(t, "uploading", wire.SendBody(t.Context(), s, wire.UploadRequest{TISM: *m.TISM}, m.Chunk, func(int) {}), nil)
		_, err := wire.Admit.Call(t.Context(), s, admission(true, item))
		return item, m, err
	}
	item, m, err := offer()
	sample.Equal(t, "admitting", err, nil)
	alice.reads(item, m)

	tatest.Operate(s, wire.SetQuota, wire.Account{Name: "alice", Quota: sample.Large / 2})
	_, m, err = offer()
	sample.Equal(t, "admitting more than the quota", sample.KindOf(err), wire.Full)
	sample.Equal(t, "its body is kept", hasBody(s, m), false)
}

// BenchmarkAdmit is the server's part in taking 4 KiB messages from 32 senders.
func BenchmarkAdmit(b *testing.B) {
	s, ctx := tatest.Start(b, "a.example"), context.Background()
	invitation, alice := s.AddUser("alice"), sample.NewPerson("alice@a.example")
	config := link.Config{ServerKey: invitation.Agent.Key, Signer: newSigner()}
	check.Sure(wire.AsGuest(ctx, invitation.Agent.Endpoints, config, wire.Join, wire.JoinRequest{Token: invitation.Token(), Device: "laptop", Founding: alice.Founding}))
	requests := make([][]byte, b.N)
	for i := range requests {
		now := tism.At(s.Now())
		requests[i] = codec.Encode(admission(true, alice.Post(alice.Inbox, alice.Write(4<<10, now), now)))
	}
	var next atomic.Int64
	b.SetParallelism(max(1, 32/runtime.GOMAXPROCS(0)))
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			tatest.Operate(s, wire.Resolve, alice.Address)
			var reply wire.Reply[wire.Admitted]
			if err := codec.DecodeLoose(check.Sure(s.Request(ctx, wire.Admit.Name, requests[next.Add(1)-1])), &reply); err != nil || reply.Error != nil {
				b.Error(err, reply.Error)
			}
		}
	})
}
