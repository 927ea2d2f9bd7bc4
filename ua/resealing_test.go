package ua_test

import (
	"io"
	"strings"
	"testing"

	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
)

func TestARetractionCoversABoxThatWasSealedAgain(t *testing.T) {
	for _, by := range []string{"its poster", "the owner"} {
		t.Run(by, func(t *testing.T) { retractAndSealAgain(t, by == "the owner") })
	}
}

func retractAndSealAgain(t *testing.T, asOwner bool) {
	w := newWorld(t)
	d, invite := w.bob, w.bob.hosts(target.Room, "ops", ua.TargetOptions{})
	speaker, server := d.Dishonest()
	charter := must(wire.Describe.Call(d.ctx, server, wire.Place{Target: invite.Target, Home: invite.Home}))(t)
	room := must(target.Route{Invite: invite, Descriptor: charter.Descriptor}.Unlock())(t)
	submit := func(item target.Item) target.Item {
		must(wire.Submit.Call(d.ctx, server, []wire.Post{{Item: item, Home: invite.Home}}))(t)
		return item
	}
	key, now := tism.NewKey(), tism.At(d.server.Now())
	draft := tism.Draft{Summary: tism.Summary{Type: tism.Text, Subject: "Blunder"}, Created: now, Body: strings.NewReader("oops")}
	posting := target.Posting{TISM: must(tism.Seal(draft, speaker, key, io.Discard))(t), Box: target.Box{Key: key}, Home: invite.Home, Time: now}

	// Each of these differs from the others in the sealing of its box alone.
	original := submit(must(room.Append(posting, speaker))(t))
	submit(must(room.Append(posting, speaker))(t))
	d.has("ops", "Blunder")
	if asOwner {
		d.delivered(d.Retract(d.ctx, posting.TISM.ID()))
	} else {
		submit(must(room.Retract(original.Entry.Header, speaker))(t))
	}
	d.has("ops")
	submit(must(room.Append(posting, speaker))(t))
	d.has("ops")
}

func TestAMemberCannotForwardBackWhatTheOwnerTookOut(t *testing.T) {
	w := newWorld(t)
	owner, member := w.alice, w.bob
	owner.hosts(target.Room, "ops", ua.TargetOptions{}, member)
	id := member.send("Spam", "ops")
	member.has("ops", "Spam")
	owner.has("ops", "Spam")
	// The owner has not seen this copy, and so cannot name it.
	member.delivered(member.Forward(member.ctx, id, ua.Draft{To: []string{"ops"}}))
	owner.delivered(owner.Retract(owner.ctx, id))
	owner.has("ops")
	member.has("ops")
	owner.another().has("ops")
}
