package listing_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/directory/listing"
	"example.org/ums/ta/directory/members"
	"example.org/ums/ta/directory/voices"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/record"
	"example.org/ums/target"
)

// board is a directory, a roll and what is known of domains, all as a test sets them.
type board struct {
	t       *testing.T
	records map[record.Key][]record.Leased
	roll    []members.Member
	own     []wire.PublicTarget
	peers   map[keys.Domain]wire.Peer
	lookups map[keys.Domain]error
	// failure is the answer to a query that names no signer.
	failure error
}

func newBoard(t *testing.T) *board {
	return &board{t: t, records: map[record.Key][]record.Leased{}, peers: map[keys.Domain]wire.Peer{}, lookups: map[keys.Domain]error{}}
}

func (b *board) Get(_ context.Context, q record.Query) ([]record.Leased, error) {
	if b.failure != nil && q.Signer == (keys.Public{}) {
		return nil, b.failure
	}
	return slices.DeleteFunc(slices.Clone(b.records[q.Key]), func(l record.Leased) bool { return !q.Matches(l.Record.Slot) }), nil
}

func (b *board) Members() ([]members.Member, <-chan struct{}) { return b.roll, nil }

func (b *board) WithKey(key keys.Public) (members.Member, bool) {
	if i := slices.IndexFunc(b.roll, func(m members.Member) bool { return m.Key == key }); i >= 0 {
		return b.roll[i], true
	}
	return members.Member{}, false
}

func keyOf(domain keys.Domain) keys.Public { return keys.Public(keys.Sum("test", []byte(domain))) }

// sign lists a target with a domain's key, whether or not that is on the roll.
func (b *board) sign(by keys.Domain, t wire.PublicTarget) {
	for _, key := range listing.Keys(t) {
		content := record.Content{Slot: record.Slot{Key: key, Form: record.Signed, Signer: keyOf(by)}, Value: codec.Encode(t)}
		b.records[key] = append(b.records[key], record.Leased{Record: record.Record{Content: content}})
	}
}

func (b *board) list(domain keys.Domain, name, topic string) {
	if _, known := b.WithKey(keyOf(domain)); !known {
		b.roll, b.peers[domain] = append(b.roll, members.Member{Domain: domain, Key: keyOf(domain)}), wire.Peer{Pinned: keyOf(domain)}
	}
	b.sign(domain, wire.PublicTarget{Domain: domain, Name: name, Kind: target.Group, Topic: topic})
}

func (b *board) try(words string) (wire.Sightings, error) {
	return listing.Finder{
		Self: members.Member{Domain: "here.example"}, Voices: voices.Reader{Directory: b, Roll: b}, Own: func() []wire.PublicTarget { return b.own },
		Locate: func(_ context.Context, d keys.Domain) (wire.Peer, error) { return b.peers[d], b.lookups[d] },
	}.Find(b.t.Context(), words)
}

func (b *board) find(words string) wire.Sightings { return check.Must(b.try(words))(b.t) }

func (b *board) names(words string) string {
	var names []string
	for _, s := range b.find(words).Found {
		names = append(names, s.Name)
	}
	return strings.Join(names, " ")
}

func TestWordsMatchAsPeopleTypeThem(t *testing.T) {
	b := newBoard(t)
	b.list("a.example", "Garden-Birds", "What's at the feeder? Café talk, 2027")
	b.list("a.example", "birds", "")
	b.list("b.example", "owls", "Birds of the night 🦉")
	b.list("b.example", "Птицы", "Наблюдения в Москве")
	b.list("b.example", "東京の野鳥", "バードウォッチング")
	b.list("b.example", "straße", "ΟΔΟΣ İstanbul")
	b.list("b.example", "นกในสวน", "새들의 정원 पक्षी طيور")
	b.list("b.example", "c", "the language")
	for words, want := range map[string]string{
		"birds": "birds Garden-Birds owls", "BIRDS garden": "Garden-Birds", "garden-birds": "Garden-Birds", "ga": "Garden-Birds",
		"gar": "Garden-Birds", "feed bi": "Garden-Birds", "cafe\u0301": "Garden-Birds", "what's": "Garden-Birds", "２０２７": "Garden-Birds",
		"night group": "owls", "night room": "", "birds @b.example": "owls", "birds@A.example": "birds Garden-Birds", "🦉": "owls",
		"ПТИЦ": "Птицы", "москве": "Птицы", "野鳥": "東京の野鳥", "鳥": "東京の野鳥", "東京 野鳥": "東京の野鳥", "ｳｫｯﾁ": "東京の野鳥", "の野": "東京の野鳥",
		"STRASSE": "straße", "οδος": "straße", "istanbul": "straße", "สวน": "นกในสวน", "새": "นกในสวน", "정원": "นกในสวน", "पक्ष": "นกในสวน", "طي": "นกในสวน",
		"c": "c", "irds": "", "birdseed": "", "birds zebra": "", "京東": "",
	} {
		check.Equal(t, words, b.names(words), want)
	}
	check.Is(t, "no word", check.Err(b.try(" ?! ")), wire.Invalid)
	check.Is(t, "too many", check.Err(b.try(strings.Repeat("a ", wire.MaxSought))), wire.TooLarge)
}

func TestAnyBeginningOfTwoLettersFindsItsWord(t *testing.T) {
	random, scripts := rand.New(rand.NewPCG(1, 2)), []string{"abZéЖяλ새들7", "鳥東のトกน"}
	for round := range 300 {
		letters := []rune(scripts[round%2])
		word := make([]rune, 2+random.IntN(7))
		for i := range word {
			word[i] = letters[random.IntN(len(letters))]
		}
		b, start := newBoard(t), word[:2+random.IntN(len(word)-1)]
		b.list("a.example", "it", "on "+string(word))
		check.Equal(t, string(start)+" of "+string(word), b.names(string(start)), "it")
	}
}

func TestAListingCountsOnlyWithItsDomainsKey(t *testing.T) {
	b := newBoard(t)
	for _, name := range strings.Fields("link dns tree silent otherlink otherdns otherpin mail blocked") {
		b.list(keys.Domain(name+".example"), name, "birds")
	}
	at := func(key keys.Domain, linked bool) wire.Peer {
		return wire.Peer{Keys: []keys.Public{keyOf(key)}, Endpoints: []string{"127.0.0.1:1"}, Linked: linked}
	}
	b.peers["link.example"], b.peers["dns.example"] = at("link.example", true), at("dns.example", false)
	b.peers["otherlink.example"], b.peers["otherdns.example"] = at("x", true), at("x", false)
	b.peers["otherpin.example"], b.peers["silent.example"] = wire.Peer{Pinned: keyOf("x")}, wire.Peer{}
	b.lookups["silent.example"], b.lookups["mail.example"], b.lookups["blocked.example"] = wire.Unavailable.Errorf("no"), wire.NoAgent.Errorf("no"), wire.Denied.Errorf("no")
	b.sign("tree.example", wire.PublicTarget{Domain: "link.example", Name: "borrowed", Kind: target.Group, Topic: "birds"})
	b.sign("outside.example", wire.PublicTarget{Domain: "outside.example", Name: "outside", Kind: target.Group, Topic: "birds"})
	b.sign("tree.example", wire.PublicTarget{Domain: "tree.example", Name: "odd", Kind: "\x1b[2J", Topic: "birds"})
	b.list("tree.example", "codes", "birds \x1b[2J")
	b.list("tree.example", "birds@link.example", "")
	var got []string
	for _, s := range b.find("birds").Found {
		got = append(got, fmt.Sprint(s.Name, " ", s.Key, " ", s.Key.Verified()))
	}
	check.Same(t, "what is shown", got, []string{"link link true", "dns dns true", "tree tree false", "silent unchecked false"})
}

func TestAFloodHidesNoOtherMember(t *testing.T) {
	b := newBoard(t)
	for i := range 3 * wire.MaxSightings {
		b.list("a.example", fmt.Sprint("birds ", i), "")
	}
	b.list("z.example", "wrens", "small birds")
	for _, b.failure = range []error{nil, wire.TooLarge.Errorf("too much for one get")} {
		result := b.find("birds")
		check.Equal(t, "the last shown", result.Found[wire.MaxSightings-1].Name, "wrens")
		check.Equal(t, "the rest", result.More, 2*wire.MaxSightings+1)
		check.Equal(t, "trouble", result.Trouble, nil)
	}
}

func TestOwnTargetsAreFoundWithoutTheDirectory(t *testing.T) {
	b := newBoard(t)
	b.own, b.failure = []wire.PublicTarget{{Domain: "here.example", Name: "birds", Kind: target.Room}}, wire.Unavailable.Errorf("no quorum")
	check.Equal(t, "what is found", b.names("bird"), "birds")
	check.Is(t, "the trouble", b.find("bird").Trouble, wire.Unavailable)
}
