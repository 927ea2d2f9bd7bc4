package following_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/record"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/enrol"
	"example.org/ums/ua/internal/keyring"
	"example.org/ums/ua/internal/people"
	"example.org/ums/ua/uatest"
)

// agentOf returns the key of a made-up agent.
func agentOf(domain keys.Domain) keys.Signer {
	return keys.Secret(keys.Sum("test agent", []byte(domain))).Signer()
}

// person makes notices, with the consent of the made-up agents.
type person struct {
	identity keys.Identity
	signer   keys.Signer
}

func personOf(phrase keys.Phrase, g keys.Generation) person {
	account, identity := phrase.Root().Account(g)
	return person{identity, account.Voice().Signer()}
}

func (p person) wish(serial int, from, to keys.Address) target.Relocation {
	abode := func(a keys.Address) target.Abode {
		return target.Abode{Address: a, Agent: agentOf(a.Domain()).Public()}
	}
	return target.Relocation{From: abode(from), To: abode(to), Identity: p.identity, Serial: serial, Time: tism.At(time.Now())}
}

func (p person) move(serial int, from, to keys.Address) target.MoveNotice {
	return p.wish(serial, from, to).Sign(p.signer).Countersign(agentOf(from.Domain()))
}

// alone is move with the consent of an agent of the signer's own.
func (p person) alone(serial int, from, to keys.Address) target.MoveNotice {
	wish, own := p.wish(serial, from, to), agentOf("evil.example")
	wish.From.Agent = own.Public()
	return wish.Sign(p.signer).Countersign(own)
}

func TestWhichNoticesAreBelieved(t *testing.T) {
	t.Parallel()
	server := tatest.Start(t, "b.example")
	bob := uatest.Join(t, server, server.AddUser("bob"))
	ring := check.Must(keyring.Read(filepath.Join(bob.Dir, enrol.KeyringFile), nil))(t)

	const evil, third, carol = "x@evil.example", "al@d.example", "carol@d.example"
	phrase := keys.Phrase{1}
	alice, renewed, mallory := personOf(phrase, 1), personOf(phrase, 2), personOf(keys.Phrase{2}, 1)
	first, back := alice.move(1, before, after), alice.move(2, after, before)
	altered := first
	altered.To.Address = evil
	unconsented := alice.wish(1, before, evil).Sign(alice.signer)
	lure := alice.wish(1, "y@evil.example", before)
	lure.To.Agent = agentOf("evil.example").Public()
	byRoot := alice.wish(1, before, after).Sign(phrase.Root().Signer())
	var longest people.Trail
	for serial := 1; serial <= target.MaxMoves+1; serial++ {
		ends := []keys.Address{after, before}
		longest = append(longest, alice.move(serial, ends[serial%2], ends[1-serial%2]))
	}

	for name, c := range map[string]struct {
		trails  []people.Trail
		renewed bool
		want    keys.Address
	}{
		"a move":                              {trails: []people.Trail{{first}}, want: after},
		"the root key alone":                  {trails: []people.Trail{{byRoot}}, renewed: true, want: after},
		"an agent alone":                      {trails: []people.Trail{{mallory.move(1, before, evil)}}, want: before},
		"an altered notice":                   {trails: []people.Trail{{altered}}, want: before},
		"a revoked device alone":              {trails: []people.Trail{{unconsented}, {alice.alone(1, before, evil)}}, want: before},
		"one that names its own agent first":  {trails: []people.Trail{{lure.Sign(alice.signer).Countersign(agentOf("evil.example")), alice.alone(2, before, evil)}}, want: before},
		"one that adds to a true trail":       {trails: []people.Trail{{first}, {first, alice.alone(2, after, evil)}}, want: after},
		"one that uses up the serials":        {trails: []people.Trail{{alice.move(100, evil, before)}, {first}}, want: after},
		"replaced keys and the agent":         {trails: []people.Trail{{alice.move(1, before, evil)}}, renewed: true, want: before},
		"old keys after new ones":             {trails: []people.Trail{{renewed.move(1, before, after), alice.move(2, after, evil)}}, want: before},
		"the agent that she has left":         {trails: []people.Trail{{first}, {alice.move(7, before, evil)}}, want: after},
		"a replay after a move back":          {trails: []people.Trail{{first}, {first, back}, {first}}, want: before},
		"the later notices first":             {trails: []people.Trail{{first, back}, {first}}, want: before},
		"notices one by one, backwards":       {trails: []people.Trail{{alice.move(2, after, third)}, {first}}, want: third},
		"a gap":                               {trails: []people.Trail{{first, alice.move(3, after, third)}}, want: before},
		"an agent on the way that is unknown": {trails: []people.Trail{{alice.move(1, before, "a@lost.example"), alice.move(2, "a@lost.example", after)}}, want: after},
		"a move to someone else's address":    {trails: []people.Trail{{alice.move(1, before, carol)}}, want: before},
		"a move by way of it":                 {trails: []people.Trail{{alice.move(1, before, carol), alice.move(2, carol, after)}}, want: after},
		"all the moves allowed":               {trails: []people.Trail{longest[:target.MaxMoves-1]}, want: after},
		"one more":                            {trails: []people.Trail{longest}, want: before},
	} {
		t.Run(name, func(t *testing.T) {
			d := check.Must(device.Open(device.Config{Dir: t.TempDir(), Ring: ring}))(t)
			defer d.Close()
			check.OK(t, d.Apply(func(s device.Tx) {
				for _, domain := range []keys.Domain{"a.example", "c.example", "d.example", "evil.example"} {
					s.LearnIssuers(people.Issuers{domain: {Keys: []keys.Public{agentOf(domain).Public()}}})
				}
				s.Meet(keys.Certify(agentOf("a.example"), before, alice.identity))
				s.Meet(keys.Certify(agentOf("d.example"), carol, mallory.identity))
				if c.renewed {
					s.SeeIdentity(before, renewed.identity)
				}
				for _, trail := range c.trails {
					if trail.Sound() {
						s.FollowMoves(trail)
					}
				}
				if got, other := s.Present(before), s.Present(carol); got != c.want || other != carol {
					t.Errorf("Alice is at %s, want %s; Carol is at %s", got, c.want, other)
				}
			}))
		})
	}
}

func TestFalseRecordsInTheDirectoryLeadNobodyAway(t *testing.T) {
	t.Parallel()
	tree := tatest.Grow(t, []keys.Domain{"b.example", "c.example", "a.example"})
	b, c, a := tree[0], tree[1], tree[2]
	alice, mallory := uatest.Join(t, a, a.AddUser("alice")), uatest.Join(t, c, c.AddUser("mallory"))
	alice.RelocateTo(c, "ally")
	for topic, value := range map[string][]byte{
		"noise":   []byte("noise"),
		"other":   codec.Encode(personOf(mallory.Phrase, 1).alone(9, before, mallory.Address())),
		"revoked": codec.Encode(personOf(alice.Phrase, 1).alone(9, before, mallory.Address())),
	} {
		check.OK(t, b.Agent().Directory().Publish(topic, map[record.Key][]byte{wire.Departures.Key(before): value}, time.Hour))
	}
	check.Eventually(t, "all are in the directory", func() bool { return published(t, b, before) == 4 })
	a.Stop()
	bob := uatest.Join(t, b, b.AddUser("bob"))
	bob.Delivered(bob.Send(bob.Ctx, ua.Draft{To: []string{before}, Subject: "secret", Text: strings.NewReader("For Alice.")}))
	alice.AwaitSubjects(ua.Inbox, "secret")
	mallory.Has(ua.All)
}
