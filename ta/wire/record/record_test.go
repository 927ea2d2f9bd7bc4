package record

import (
	"slices"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/internal/codec"
	ft "example.org/ums/internal/formattest"
	"example.org/ums/keys"
	"example.org/ums/tism"
)

var failures = map[string]error{"malformed": codec.ErrMalformed, "signature": keys.ErrSignature, "too large": ErrTooLarge}

func TestVectors(t *testing.T) {
	ft.Run(t, "records.txt", func(v ft.Vector) {
		l, err := ft.Decoded[Leased](v.Bytes("leased"))
		if err == nil {
			err = l.Verify()
		}
		if !v.Accepted(err, failures) {
			return
		}
		r, key := l.Record, Space(v.Text("space")).Key(v.Text("name"))
		if r.Slot.Form == Immutable {
			r, key = NewImmutable(r.Value), KeyOf(r.Value)
		} else {
			r = r.Sign(keys.Secret(v.Bytes("signer")).Signer())
		}
		check.Equal(v, "the key", l.Record.Slot.Key, key)
		check.Equal(v, "kept until", l.KeptUntil(), tism.Time(v.Int("kept until")))
		v.WantBytes("leased", codec.Encode(r.Lease(keys.Secret(v.Bytes("keeper")).Signer(), l.Lease.From, l.Lease.Expires.Sub(l.Lease.From))))
	})
}

func FuzzLeased(f *testing.F) {
	ft.FuzzObject(f, ft.Seeds(f, "records.txt", "leased"), func(l *Leased) error {
		if l.Compare(*l) != 0 {
			panic("a record differs from itself")
		}
		return l.Verify()
	})
}

func FuzzKey(f *testing.F) {
	ft.FuzzText(f, ParseKey, Key.String, true, KeyOf(nil).String(), "abc")
}

var (
	owner, keeper = keys.Secret{1}.Signer(), keys.Secret{2}.Signer()
	start         = tism.Time(1_800_000_000_000_000)
)

func signed(change func(*Content)) Record {
	c := Content{Slot: Slot{Key: Space("value").Key("greeting"), Form: Signed, Nonce: Nonce{7}}, Value: []byte("hello"), Keeper: keeper.Public()}
	change(&c)
	return c.Sign(owner)
}

func unchanged(*Content) {}

func TestNoChangedBitVerifies(t *testing.T) {
	for _, r := range []Record{signed(func(c *Content) { c.Serial, c.Until = start, start.Add(MaxTTL) }), NewImmutable([]byte("hello"))} {
		data := codec.Encode(r.Lease(keeper, start, time.Hour))
		for i := range data {
			changed := slices.Clone(data)
			changed[i] ^= 1 << (i % 8)
			if l, err := ft.Decoded[Leased](changed); err == nil && l.Verify() == nil {
				t.Errorf("a %s record verifies with byte %d changed", r.Slot.Form, i)
			}
		}
	}
}

func TestValuesAreBounded(t *testing.T) {
	for size, want := range map[int]error{0: nil, MaxValue: nil, MaxValue + 1: ErrTooLarge} {
		check.Is(t, "immutable", NewImmutable(make([]byte, size)).Verify(), want)
		check.Is(t, "signed", signed(func(c *Content) { c.Value = make([]byte, size) }).Verify(), want)
	}
}

func TestARemovalBeatsAndOutlastsEveryLeaseOfItsVictim(t *testing.T) {
	removal := signed(func(c *Content) { c.Value, c.Serial, c.Removed = nil, 1, true }).Lease(keeper, start, time.Second)
	// The victim's keeper may be a day ahead.
	renewed := signed(unchanged).Lease(keeper, start.Add(24*time.Hour), MaxTTL)
	check.Equal(t, "the order", removal.Compare(renewed), 1)
	check.Equal(t, "the reverse", renewed.Compare(removal), -1)
	check.Equal(t, "it outlasts", removal.KeptUntil() >= renewed.KeptUntil(), true)
	check.Equal(t, "it is shown", removal.Stands(start), false)
}

func TestALeaseEndsOnTimeAndARenewalReplacesIt(t *testing.T) {
	first := signed(unchanged).Lease(keeper, start, time.Hour)
	check.Equal(t, "just before", first.Stands(start.Add(time.Hour)-1), true)
	check.Equal(t, "at its end", first.Stands(start.Add(time.Hour)), false)
	check.Equal(t, "a renewal", signed(unchanged).Lease(keeper, start+1, time.Hour).Compare(first), 1)
	bounded := signed(func(c *Content) { c.Until = start + 5 }).Lease(keeper, start, time.Hour)
	check.Equal(t, "a bounded one", bounded.Lease.Expires, start+5)
}

func TestQueriesKeepFormsAndSignersApart(t *testing.T) {
	slot := signed(unchanged).Slot
	for query, want := range map[Query]bool{
		{slot.Key, Signed, keys.Public{}}:   true,
		{slot.Key, Signed, owner.Public()}:  true,
		{slot.Key, Signed, keeper.Public()}: false,
		{slot.Key, Plain, owner.Public()}:   false,
		{KeyOf(nil), Signed, keys.Public{}}: false,
	} {
		check.Equal(t, "a match", query.Matches(slot), want)
	}
	check.Equal(t, "spaces run into names", Space("a").Key("bc") == Space("ab").Key("c"), false)
}
