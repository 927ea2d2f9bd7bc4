package target_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/tism"
)

func leaseholder(address keys.Address) keys.Speaker {
	account, identity := keys.NewPhrase().Root().Account(1)
	return keys.NewSpeaker(keys.Certify(keys.NewSecret().Signer(), address, identity), account.Voice())
}

func TestALeaseShowsItsSignerForAWhile(t *testing.T) {
	room, elsewhere := target.New(keys.NewSecret(), target.Lifetime{}), target.New(keys.NewSecret(), target.Lifetime{})
	alice, impostor, now := leaseholder("alice@a.example"), leaseholder("eve@a.example"), tism.At(time.Now())
	impostor.Certificate = alice.Certificate
	for name, c := range map[string]struct {
		by   keys.Speaker
		in   *target.Access
		age  time.Duration
		want error
	}{
		"fresh":        {alice, room, time.Minute, nil},
		"replayed":     {alice, room, time.Hour, target.ErrLapsed},
		"dated ahead":  {alice, room, -time.Hour, target.ErrLapsed},
		"another room": {alice, elsewhere, 0, keys.ErrOpen},
		"an impostor":  {impostor, room, 0, keys.ErrSignature},
	} {
		lease, err := c.in.SealLease(c.by, "", now)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := room.OpenLease(lease, now.Add(c.age)); !errors.Is(err, c.want) || (got.Member == alice.Certificate) != (c.want == nil) {
			t.Errorf("%s: got %q and %v, want %v", name, got.Member.Address, err, c.want)
		}
	}
}

func FuzzLease(f *testing.F) {
	room, alice, now := target.New(keys.Secret{1}, target.Lifetime{}), leaseholder("alice@a.example"), tism.Time(1e15)
	lease, _ := room.SealLease(alice, "", now)
	plain, _ := room.Read.Cipher("lease").Open(lease, room.ID[:])
	f.Add(plain)
	f.Fuzz(func(t *testing.T, plain []byte) {
		got, err := room.OpenLease(room.Read.Cipher("lease").Seal(plain, room.ID[:]), now)
		if err == nil && got.Member.Address != alice.Certificate.Address {
			t.Errorf("a lease of %q opened", got.Member.Address)
		}
	})
}

func TestALeaseHasRoomForTheLongestAddressAndAwayText(t *testing.T) {
	room, label, now := target.New(keys.NewSecret(), target.Lifetime{}), strings.Repeat("a", 63), tism.At(time.Now())
	member, away := leaseholder(keys.Address(label+"@"+strings.Repeat(label+".", 3)+label[:61])), strings.Repeat("z", target.MaxAway)
	lease := check.Must(room.SealLease(member, away, now))(t)
	check.Equal(t, "it fits", len(lease) <= target.MaxLease, true)
	check.Equal(t, "the text", check.Must(room.OpenLease(lease, now))(t).Away, away)
	check.Equal(t, "a longer one fails", check.Err(room.SealLease(member, away+"z", now)) != nil, true)
}
