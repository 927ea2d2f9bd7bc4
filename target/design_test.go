package target

import (
	"fmt"
	"testing"
	"time"

	"example.org/ums/keys"
	"example.org/ums/tism"
)

func TestOptionsThatCannotWorkAreRefused(t *testing.T) {
	now := tism.Time(time.Now().UnixMicro())
	mirror := []keys.Domain{"b.example"}
	for kind, all := range map[Kind][]Options{
		"nonsense": {{}},
		Live:       {{ExpireAfter: time.Hour}, {Mirrors: mirror}, {Strategy: tism.Keep}, {Retractable: new(true)}},
		Room: {
			{Quorum: 2}, {Quorum: -1}, {Mirrors: []keys.Domain{"a.example"}}, {ExpireAfter: time.Millisecond}, {ExpireAt: now.Std()},
			{Direction: "up"}, {Audience: Anyone + 1}, {Strategy: tism.Popular + 1}, {MaxSize: -1}, {Media: "a b"},
		},
	} {
		for _, o := range all {
			if _, err := kind.Design("a.example", o, now); err == nil {
				t.Errorf("a %s with %+v was designed", kind, o)
			}
		}
	}
}

func TestOptionsReachEveryMixOfDimensions(t *testing.T) {
	for _, direction := range []Direction{Inward, Outward, Duplex} {
		for _, audience := range []Audience{Invitees, Colleagues, Anyone} {
			d, err := Room.Design("a.example", Options{Direction: direction, Audience: audience, Unstored: true}, 1)
			usual := d.Title.Usual()
			if err != nil || usual.Direction() != direction || d.Terms.Audience != audience || !d.Lifetime.Unstored || usual.Read != (d.Terms.Listing == ReadersList) {
				t.Errorf("%s for %s gives %+v, %v", direction, audience, d, err)
			}
		}
	}
}

func TestChangesOfHomes(t *testing.T) {
	d, err := Group.Design("a.example", Options{Mirrors: []keys.Domain{"b.example", "c.example"}}, 1)
	if err != nil {
		t.Fatal(err)
	}
	of := func(domain keys.Domain) []keys.Domain { return []keys.Domain{domain} }
	for _, c := range []struct {
		change Change
		want   string
	}{
		{Change{Strategy: tism.Keep}, "2 [a.example b.example c.example]"},
		{Change{DropMirrors: of("c.example")}, "1 [a.example b.example]"},
		{Change{AddMirrors: of("c.example"), Quorum: 3}, "3 [a.example b.example c.example]"},
		{Change{Home: "b.example"}, "1 [b.example c.example]"},
		{Change{Home: "b.example", AddMirrors: of("a.example")}, "2 [b.example c.example a.example]"},
		{Change{Quorum: 4}, "refused"},
		{Change{AddMirrors: of("a.example")}, "refused"},
		{Change{DropMirrors: of("d.example")}, "refused"},
	} {
		got := "refused"
		if terms, err := c.change.Apply(d.Terms, d.Lifetime); err == nil {
			got = fmt.Sprint(terms.Quorum, terms.Homes())
		}
		if got != c.want {
			t.Errorf("%+v gives %s, want %s", c.change, got, c.want)
		}
	}
}
