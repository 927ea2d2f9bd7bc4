package wire_test

import (
	"reflect"
	"slices"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/wire"
)

func goodLink() wire.PeerLink {
	return wire.PeerLink{Version: keys.Current, Domain: "a.example", Key: keys.Secret{1}.Signer().Public(), Endpoints: []string{"a.example:4222", "[::1]:1"}}
}

func TestALinkThatLeadsNowhereIsRefused(t *testing.T) {
	for name, spoil := range map[string]func(*wire.PeerLink){
		"no address":          func(l *wire.PeerLink) { l.Endpoints = nil },
		"too many":            func(l *wire.PeerLink) { l.Endpoints = slices.Repeat(l.Endpoints, wire.MaxEndpoints) },
		"no port":             func(l *wire.PeerLink) { l.Endpoints[0] = "a.example" },
		"a control character": func(l *wire.PeerLink) { l.Endpoints[0] = "a\x1b:1" },
		"a bad domain":        func(l *wire.PeerLink) { l.Domain = "A EXAMPLE" },
		"a weak key":          func(l *wire.PeerLink) { l.Key = keys.Public{} },
		"a later version":     func(l *wire.PeerLink) { l.Version++ },
	} {
		link := goodLink()
		spoil(&link)
		_, asPeer := wire.ParsePeerLink(link.Link())
		_, asJoin := wire.ParseJoinLink(wire.JoinLink{Agent: link, Name: "alice"}.Link())
		sample.Equal(t, name+" is refused", asPeer != nil && asJoin != nil, true)
	}
}

// roundTrips checks that whatever parse accepts is spelled, and read back, unchanged.
func roundTrips[L interface{ Link() string }](t *testing.T, parse func(string) (L, error), text string) {
	link, err := parse(text)
	if err != nil {
		return
	}
	if again, err := parse(link.Link()); err != nil || !reflect.DeepEqual(again, link) {
		t.Fatalf("%q reads back as %v, %v", text, again, err)
	}
}

// FuzzLink varies the text, and also the fields beneath its checksum.
func FuzzLink(f *testing.F) {
	join := wire.JoinLink{Agent: goodLink(), Name: "alice", Secret: keys.Secret{2}}
	sample.Equal(f, "a good link", check.Sure(wire.ParseJoinLink(join.Link())).Token(), join.Token())
	f.Add(join.Link(), codec.Encode(join))
	f.Add(join.Agent.Link(), []byte{0xa0})
	f.Fuzz(func(t *testing.T, text string, fields []byte) {
		texts := []string{text}
		if join := (wire.JoinLink{}); codec.DecodeLoose(fields, &join) == nil {
			texts = append(texts, join.Link(), join.Agent.Link())
		}
		for _, text := range texts {
			roundTrips(t, wire.ParsePeerLink, text)
			roundTrips(t, wire.ParseJoinLink, text)
		}
	})
}
