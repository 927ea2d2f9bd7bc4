package ta_test

import (
	"fmt"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

func TestOnlyAReadersAgentCanAskForARotationAndOnlySoOften(t *testing.T) {
	alice := alone(t)
	room := sample.NewTarget("a.example", tism.Keep, target.Lifetime{})
	check.Must(wire.Enact.Call(t.Context(), alice, wire.EnactRequest{Charter: room.Charter, Claim: check.Sure(room.Claim(alice.Address))}))(t)
	member, stranger := newImpostor(t, alice.server, "b.example"), newImpostor(t, alice.server, "c.example")
	farewell := wire.Farewell{Name: "bob", Since: 1, Grant: check.Sure(room.Grant(member.config.Signer.Public(), tism.MaxTime))}

	refused(stranger.client, wire.Denied, wire.TellLeft, farewell)
	forged := farewell
	forged.Grant.Agent = stranger.config.Signer.Public()
	refused(stranger.client, wire.Denied, wire.TellLeft, forged)
	for range 2 {
		check.Must(wire.TellLeft.Call(t.Context(), member, farewell))(t)
	}
	notes := check.Must(wire.Notes.Call(t.Context(), alice, wire.Nothing{}))(t)
	check.Equal(t, "the notes", len(notes), 1)
	check.Equal(t, "whom it names", *notes[0].Leaver, wire.Leaver{Address: "bob@b.example", Target: room.ID})

	for i := 1; i < wire.MaxFarewells; i++ {
		farewell.Name = keys.Name(fmt.Sprint("user", i))
		check.Must(wire.TellLeft.Call(t.Context(), member, farewell))(t)
	}
	farewell.Name = "another"
	refused(member.client, wire.Full, wire.TellLeft, farewell)
}

func TestNobodyCanAskForTheRotationOfAPublicTarget(t *testing.T) {
	alice := alone(t)
	forum := sample.NewTarget("a.example", tism.Keep, target.Lifetime{})
	forum.Amend(func(terms *target.Terms) { terms.Audience = target.Anyone })
	check.Must(wire.Enact.Call(t.Context(), alice, wire.EnactRequest{Charter: forum.Charter, Claim: check.Sure(forum.Claim(alice.Address))}))(t)
	stranger := newImpostor(t, alice.server, "c.example")
	grant := check.Sure(forum.Grant(stranger.config.Signer.Public(), tism.MaxTime))
	refused(stranger.client, wire.Denied, wire.TellLeft, wire.Farewell{Name: "bob", Since: 1, Grant: grant})
	check.Equal(t, "the notes", len(check.Must(wire.Notes.Call(t.Context(), alice, wire.Nothing{}))(t)), 0)
}
