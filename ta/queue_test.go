package ta_test

import (
	"context"
	"strings"
	"sync"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

func queued(s *tatest.Server) int { return len(tatest.Operate(s, wire.Queue, nil)) }

func TestDeliveredMeansASignedReceipt(t *testing.T) {
	alice, bob, _ := pair(t)
	item := alice.send(bob.Inbox)
	outcome := alice.await(item, wire.Delivered, "")
	sample.Equal(t, "the receipt", outcome.Receipt.Verify(bob.config.ServerKey, "b.example", item.Entry.Header), nil)
	sample.Equal(t, "the memo", string(outcome.Memo), "memo")
	sample.Equal(t, "a repeat", call(alice.client, wire.Submit, []wire.Post{bob.Inbox.Tracked(item)}).Outcomes[0].Status, wire.Delivered)
	bob.has(item)
}

func TestTheSenderIsToldWhyNot(t *testing.T) {
	alice, bob, _ := pair(t)
	closed, narrow := bob.newTarget(tism.Keep), bob.newTarget(tism.Keep)
	call(bob.client, wire.Enact, wire.EnactRequest{Charter: *closed.Amend(sample.Close)})
	call(bob.client, wire.Enact, wire.EnactRequest{Charter: *narrow.Amend(func(terms *target.Terms) { terms.MaxSize = 1 })})
	full := redeem(t, bob.server, tatest.Operate(bob.server, wire.AddUser, wire.AddUserRequest{Name: "full", Quota: 10_000}))
	alice.await(alice.send(closed), wire.Failed, wire.Closed)
	alice.await(alice.send(narrow), wire.Failed, wire.TooLarge)
	alice.await(alice.send(sample.NewTarget("b.example", tism.Keep, forever)), wire.Failed, wire.NotFound)
	alice.await(alice.send(full.Own), wire.Queued, wire.Full)
	refused(alice.client, wire.NotFound, wire.Card, "nobody@b.example")
}

func TestADeferredPostIsTriedAgain(t *testing.T) {
	alice, bob, _ := pair(t)
	for _, to := range []*user{bob, alice} {
		early := alice.Note(to.Inbox, to.now().Add(time.Hour))
		call(alice.client, wire.Submit, []wire.Post{to.Inbox.Tracked(early)})
		alice.await(early, wire.Queued, wire.Early)
		to.server.Advance(time.Hour)
		alice.await(early, wire.Delivered, "")
		to.has(early)
	}
}

func TestTheQueueSurvivesRestartsOfBothServers(t *testing.T) {
	alice, bob, _ := pair(t)
	bob.server.Stop()
	small := alice.send(bob.Inbox)
	large, m := alice.sendLarge(bob.Inbox, sample.Large)
	alice.await(small, wire.Queued, wire.Unavailable)
	alice.server.Restart()
	alice.hangUp()
	sample.Equal(t, "queued", queued(alice.server), 2)
	bob.server.Restart()
	alice.await(small, wire.Delivered, "")
	alice.await(large, wire.Delivered, "")
	alice.server.Stop()
	bob.has(small, large)
	bob.reads(large, m)
}

func TestALostReceiptGivesNoDuplicate(t *testing.T) {
	alice, bob, peering := pair(t)
	first := alice.post(bob.Inbox)
	before := peering.Forth.Carried()
	second := alice.post(bob.Inbox)
	const halfAReceipt = 150
	peering.Forth.CutAfter(peering.Forth.Carried() - before - halfAReceipt)

	third := alice.send(bob.Inbox)
	alice.await(third, wire.Queued, wire.Unavailable)
	bob.has(first, second, third)
	// The repeat gets a receipt even though the target takes nothing new.
	call(bob.client, wire.Enact, wire.EnactRequest{Charter: *bob.Inbox.Amend(sample.Close)})
	peering.Heal()
	alice.await(third, wire.Delivered, "")
	bob.has(first, second, third)
}

func TestTheQueueGivesUpAfterFiveDays(t *testing.T) {
	alice, bob, peering := pair(t)
	peering.Cut()
	item, m := alice.sendLarge(bob.Inbox, sample.Large)
	alice.await(item, wire.Queued, wire.Unavailable)
	alice.server.Advance(tables.GiveUp)
	reason := alice.await(item, wire.Failed, wire.Expired).Reason
	sample.Equal(t, "the reason names the peer", strings.Contains(reason.Message, "cannot reach b.example"), true)
	sample.Equal(t, "queued", queued(alice.server), 0)
	check.Eventually(t, "the body is deleted", func() bool { return !hasBody(alice.server, m) })
}

func TestACancelledPostIsNotSent(t *testing.T) {
	alice, bob, peering := pair(t)
	peering.Cut()
	regretted := alice.send(bob.Inbox)
	alice.await(regretted, wire.Queued, wire.Unavailable)
	sample.Equal(t, "reason", call(alice.client, wire.Cancel, regretted.Entry.ID()).Reason.Kind, wire.Cancelled)
	sample.Equal(t, "queued", queued(alice.server), 0)
	// A restart ends any try that had read the queue before the cancellation.
	alice.server.Restart()
	alice.hangUp()
	peering.Heal()
	later := alice.post(bob.Inbox)
	sample.Equal(t, "cancelled too late", call(alice.client, wire.Cancel, later.Entry.ID()).Status, wire.Delivered)
	bob.has(later)
}

func TestASilentPeerDelaysNoOther(t *testing.T) {
	alice, bob, _ := pair(t)
	silent, asked := newImpostor(t, alice.server, "c.example"), make(chan struct{})
	hear := sync.OnceFunc(func() { close(asked) })
	answer(silent, wire.Deliver, func(ctx context.Context, _ []target.Item) []wire.Delivery {
		hear()
		<-ctx.Done()
		return nil
	})
	stuck := alice.send(silent.newTarget())
	check.Eventually(t, "the silent peer is asked", func() bool { return signalled(asked) })
	alice.post(bob.Inbox)
	// Without a reason, its first try is still under way.
	alice.await(stuck, wire.Queued, "")
}

// stallBodies has a home ask for each large body, and say that it has it only
// once resume is closed. It signals stalled at each request to upload.
func stallBodies(home *impostor) (stalled <-chan struct{}, resume chan struct{}) {
	asked, resume := make(chan struct{}, 64), make(chan struct{})
	home.onDeliver(func(item target.Item) wire.Delivery {
		if item.TISM.Large() && !signalled(resume) {
			return wire.Delivery{Error: wire.NeedBody.Errorf("send the body")}
		}
		return home.receipt(item)
	})
	answer(home, wire.Upload, func(ctx context.Context, _ wire.UploadRequest) []int {
		asked <- struct{}{}
		select {
		case <-resume:
		case <-ctx.Done():
		}
		return nil
	})
	return asked, resume
}

func TestALargeBodyDelaysNoOtherPost(t *testing.T) {
	alice := alone(t)
	home := newImpostor(t, alice.server, "b.example")
	stalled, resume := stallBodies(home)
	inbox := home.newTarget()
	large, _ := alice.sendLarge(inbox, sample.Large)
	check.Eventually(t, "the upload begins", func() bool { return signalled(stalled) })
	alice.post(inbox)
	alice.await(large, wire.Queued, "")
	close(resume)
	alice.await(large, wire.Delivered, "")
}

func TestAPostCancelledDuringItsUploadIsNotDelivered(t *testing.T) {
	alice := alone(t)
	home := newImpostor(t, alice.server, "b.example")
	stalled, resume := stallBodies(home)
	regretted, m := alice.sendLarge(home.newTarget(), sample.Large)
	check.Eventually(t, "the upload begins", func() bool { return signalled(stalled) })
	// Posts of one body take turns, so this one is delivered after the other's.
	second := home.newTarget()
	wanted := alice.Post(second, m, alice.now())
	call(alice.client, wire.Submit, []wire.Post{second.Tracked(wanted)})
	alice.post(second)
	call(alice.client, wire.Cancel, regretted.Entry.ID())
	close(resume)
	alice.await(wanted, wire.Delivered, "")
	alice.await(regretted, wire.Failed, wire.Cancelled)
}
