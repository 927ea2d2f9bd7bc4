package moving_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
	"example.org/ums/ua/intake"
	"example.org/ums/ua/uatest"
)

func TestRevokingADeviceEndsTheMoveThatItBegan(t *testing.T) {
	w := newWorld(t)
	laptop := w.Alice.Another()
	w.moveUntil(w.C.AddUser("thief"), w.A.Door.Cut, w.A.Door.IsCut)
	w.A.Door.Heal()
	check.Equal(t, "arriving", account(w.C, "thief").Arriving, true)

	laptop.OK(laptop.Revoke(laptop.Ctx, w.Alice.DeviceName()))
	w.C.Restart() // It asks again at once.
	check.Eventually(t, "the other server is refused", func() bool { return !account(w.C, "thief").Arriving })
	laptop.RelocateTo(w.C, "ally")
}

func TestKeptValuesGoAlong(t *testing.T) {
	w := newWorld(t)
	alice := w.Alice
	var hash string
	for key, options := range map[string]ua.PutOptions{"plain": {}, "signed": {Form: ua.SignedValue}, "secret": {Secret: "s"}, "": {Form: ua.ImmutableValue}} {
		options.Keep, options.TTL = true, time.Hour
		if put := check.Must(alice.PutValue(alice.Ctx, key, []byte("value"), options))(t); key == "" {
			hash = put.Key
		}
	}
	renewed := func(s *tatest.Server) int { return tatest.Operate(s, wire.Report, wire.Nothing{}).Directory.Kept }
	atFirst := renewed(w.A)
	moved := check.Must(alice.Relocate(alice.Ctx, w.C.AddUser("ally"), func(o ua.Outlook) error {
		check.Same(t, "what will expire", o.Lapsing, []string{"secret"})
		return nil
	}))(t)
	alice.Agent, alice.Server = moved, w.C

	// The two servers are in no tree, so this directory has only what the new one has put.
	for _, key := range []string{"plain", "signed", hash} {
		check.Eventually(t, key+" is renewed", func() bool { return len(check.Must(alice.Values(alice.Ctx, key, ua.ValueQuery{}))(t)) == 1 })
	}
	check.Equal(t, "the author", check.Must(alice.Values(alice.Ctx, "signed", ua.ValueQuery{}))(t)[0].Author, "ally@c.example")
	check.Equal(t, "released", check.Must(alice.ReleaseValues(alice.Ctx, "secret"))(t), 1)
	check.Equal(t, "removed", check.Must(alice.RemoveValues(alice.Ctx, "plain", ua.RemoveOptions{}))(t), 1)
	var kept []string
	for _, v := range check.Must(alice.KeptValues(alice.Ctx))(t) {
		kept = append(kept, v.Key)
	}
	check.Same(t, "kept", kept, slices.Sorted(slices.Values([]string{"signed", hash})))
	// It may keep her notice in their place.
	check.Eventually(t, "the old server has let go of them", func() bool { return renewed(w.A) <= atFirst-4+1 })
}

func TestAFormerGatewayFilesNothingMore(t *testing.T) {
	w := newWorld(t)
	file := func(by *tatest.Server, to keys.Address, subject string) {
		at, own := w.Alice.Server, tatest.Operate(by, wire.Gateway, wire.Nothing{})
		card := tatest.Operate(at, wire.Card, to)
		porter := intake.Porter{Caller: at, Speaker: keys.NewSpeaker(own.Certificate, own.Voice), Home: to.Domain(), Scratch: t.TempDir()}
		importer := intake.NewImporter(porter, check.Must(card.Inbox.Unlock())(t), func(name string) (string, error) { return name, nil })
		check.OK(t, importer.Add(t.Context(), intake.Message{Folder: "Old", Mail: strings.NewReader(uatest.About(subject))}))
		check.OK(t, importer.Finish(t.Context()))
	}
	sleeper := w.Alice.Another()
	file(w.A, "alice@a.example", "before")
	w.Alice.RelocateTo(w.C, "ally")
	file(w.A, "ally@c.example", "planted")
	file(w.C, "ally@c.example", "after")
	sleeper.FollowTo(w.C)
	for _, d := range []*uatest.Device{w.Alice, sleeper, w.Alice.Recovered()} {
		d.AwaitSubjects("Old", "before", "after")
	}
}
