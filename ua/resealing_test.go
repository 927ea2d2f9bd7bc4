package ua_test

import (
	"io"
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

func TestARetractionCoversABoxThatWasSealedAgain(t *testing.T) {
	for _, by := range []string{"its poster", "the owner"} {
		t.Run(by, func(t *testing.T) { retractAndSealAgain(t, by == "the owner") })
	}
}

func retractAndSealAgain(t *testing.T, asOwner bool) {
	w := uatest.NewWorld(t)
	d, invite := w.Bob, hosts(w.Bob, target.Room, "ops", ua.TargetOptions{})
	speaker, server := d.Dishonest()
	charter := check.Must(wire.Describe.Call(d.Ctx, server, wire.Place{Target: invite.Target, Home: invite.Home}))(t)
	room := check.Must(target.Route{Invite: invite, Descriptor: charter.Descriptor}.Unlock())(t)
	submit := func(item target.Item) target.Item {
		check.Must(wire.Submit.Call(d.Ctx, server, []wire.Post{{Item: item, Home: invite.Home}}))(t)
		return item
	}
	key, now := tism.NewKey(), tism.At(d.Server.Now())
	draft := tism.Draft{Summary: tism.Summary{Type: tism.Text, Subject: "Blunder"}, Created: now, Body: strings.NewReader("oops")}
	posting := target.Posting{TISM: check.Must(tism.Seal(draft, speaker, key, io.Discard))(t), Box: target.Box{Key: key}, Home: invite.Home, Time: now}

	// Each of these differs from the others in the sealing of its box alone.
	original := submit(check.Must(room.Append(posting, speaker))(t))
	submit(check.Must(room.Append(posting, speaker))(t))
	d.Has("ops", "Blunder")
	if asOwner {
		d.Delivered(d.Retract(d.Ctx, posting.TISM.ID()))
	} else {
		submit(check.Must(room.Retract(original.Entry.Header, speaker))(t))
	}
	d.Has("ops")
	submit(check.Must(room.Append(posting, speaker))(t))
	d.Has("ops")
}

func TestAMemberCannotForwardBackWhatTheOwnerTookOut(t *testing.T) {
	w := uatest.NewWorld(t)
	owner, member := w.Alice, w.Bob
	hosts(owner, target.Room, "ops", ua.TargetOptions{}, member)
	id := member.Deliver("Spam", "ops")
	member.Has("ops", "Spam")
	owner.Has("ops", "Spam")
	// The owner has not seen this copy, and so cannot name it.
	member.Delivered(member.Forward(member.Ctx, id, ua.Draft{To: []string{"ops"}}))
	owner.Delivered(owner.Retract(owner.Ctx, id))
	owner.Has("ops")
	member.Has("ops")
	owner.Another().Has("ops")
}
