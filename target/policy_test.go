package target

import (
	"fmt"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/tism"
)

func domains(count int) []keys.Domain {
	var all []keys.Domain
	for i := range count {
		all = append(all, keys.Domain(fmt.Sprintf("m%d.example", i)))
	}
	return all
}

func TestReplicasKeepTheSamePolicyInAnyOrder(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		policies := make([]Policy, 1+random.IntN(6))
		for i := range policies {
			policies[i].Terms = Terms{Phase: Phase(random.IntN(7) / 3), Serial: random.Uint64N(3), MaxSize: random.Int64N(3)}
		}
		winners := map[keys.Hash]bool{}
		for range 6 {
			random.Shuffle(len(policies), func(i, j int) { policies[i], policies[j] = policies[j], policies[i] })
			kept := policies[0]
			for _, p := range policies {
				if p.Supersedes(&kept) {
					kept = p
				}
			}
			winners[kept.hash()] = true
			if kept.Supersedes(&kept) || slices.ContainsFunc(policies, func(p Policy) bool {
				return p.Phase > kept.Phase || p.Phase == kept.Phase && p.Serial > kept.Serial
			}) {
				t.Fatalf("seed %d: %+v wins", seed, kept.Terms)
			}
		}
		check.Equal(t, fmt.Sprint("winners under seed ", seed), len(winners), 1)
	}
}

func TestTermsMustNotContradictThemselves(t *testing.T) {
	check.Is(t, "the most mirrors", check.Err(room.charter(func(t *Terms) { t.Mirrors, t.Quorum = domains(MaxMirrors), MaxMirrors+1 })), nil)
	for name, change := range map[string]func(*Terms){
		"too many mirrors":    func(t *Terms) { t.Mirrors = domains(MaxMirrors + 1) },
		"a home twice":        func(t *Terms) { t.Mirrors = []keys.Domain{t.Home} },
		"a misspelled mirror": func(t *Terms) { t.Mirrors = []keys.Domain{"B.example"} },
		"no home":             func(t *Terms) { t.Home = "" },
		"no quorum":           func(t *Terms) { t.Quorum = 0 },
		"too large a quorum":  func(t *Terms) { t.Quorum = 2 },
		"a negative size":     func(t *Terms) { t.MaxSize = -1 },
		"an unknown listing":  func(t *Terms) { t.Listing = ReadersList + 1 },
		"an unknown phase":    func(t *Terms) { t.Phase = Destroyed + 1 },
		"open and final":      func(t *Terms) { t.Final = FinalHash() },
		"half a title":        func(t *Terms) { t.Title = SealedTitle{{1}} },
		"too much data":       func(t *Terms) { t.Strategy.Data = make([]byte, tism.MaxStrategyData+1) },
	} {
		charter, err := room.charter(change)
		check.Equal(t, name+" is enacted", err == nil, false)
		check.Is(t, name, received(charter.Policy), codec.ErrMalformed)
	}
}

func TestEveryKeyOfADescriptorMustBeUsable(t *testing.T) {
	smallOrder := keys.Public{1}
	for name, change := range map[string]func(*Descriptor){
		"owner":  func(d *Descriptor) { d.Owner = smallOrder },
		"post":   func(d *Descriptor) { d.Post = smallOrder },
		"list":   func(d *Descriptor) { d.List = smallOrder },
		"suite":  func(d *Descriptor) { d.Readers.Suite++ },
		"expiry": func(d *Descriptor) { d.Expires = -1 },
	} {
		descriptor := room.Descriptor
		change(&descriptor)
		check.Is(t, name, received(descriptor), codec.ErrMalformed)
		check.Equal(t, name+" leaves the ID", descriptor.ID() == room.ID, false)
	}
}

func TestEitherSecretOpensTheTitle(t *testing.T) {
	sealed := check.Sure(room.SealTitle(Title{Name: "caf\xe9", Kind: Room}))
	for _, access := range []*Access{poster, reader} {
		check.Equal(t, "title", check.Sure(access.OpenTitle(sealed)), Title{Name: "caf\uFFFD", Kind: Room})
	}
	check.Equal(t, "no title", check.Sure(room.OpenTitle(nil)), Title{})
	check.Is(t, "in another target", check.Err(mailbox.OpenTitle(sealed)), keys.ErrOpen)
	check.Is(t, "900 bytes", check.Err(room.SealTitle(Title{Name: strings.Repeat("a", 900), Kind: Voicemail})), nil)
	check.Equal(t, "1000 bytes fit", check.Err(room.SealTitle(Title{Name: strings.Repeat("a", 1000), Kind: Room})) == nil, false)
}

func TestAGrantNamesTargetAgentAndExpiry(t *testing.T) {
	charter, agent := check.Sure(room.charter(unchanged)), bob.Public()
	grant := check.Sure(reader.Grant(agent, now))
	check.Is(t, "in time", grant.Verify(charter, agent, now-1), nil)
	check.Is(t, "expired", grant.Verify(charter, agent, now), ErrNoGrant)
	check.Is(t, "another agent", grant.Verify(charter, mallory.Public(), 0), ErrNoGrant)
	check.Is(t, "another target", grant.Verify(check.Sure(mailbox.charter(unchanged)), agent, 0), ErrNoGrant)
	check.Is(t, "only the owner lists", grant.Verify(check.Sure(room.charter(func(t *Terms) { t.Listing = OwnerLists })), agent, 0), ErrNoGrant)
}

func TestAReceiptNamesEntryAndHome(t *testing.T) {
	entry := alice.post(room, "x").Entry.Header
	receipt := SignReceipt(bob.Signer, "b.example", entry, now)
	check.Is(t, "as signed", receipt.Verify(bob.Public(), "b.example", entry), nil)
	check.Is(t, "another key", receipt.Verify(mallory.Public(), "b.example", entry), keys.ErrSignature)
	check.Is(t, "another home", receipt.Verify(bob.Public(), "m.example", entry), ErrMismatch)
	check.Is(t, "another entry", receipt.Verify(bob.Public(), "b.example", alice.post(room, "y").Entry.Header), ErrMismatch)
}

func TestFrozenHomesMeetEveryQuorum(t *testing.T) {
	homes := domains(4)
	// Each set also names a stranger, and its members twice: neither may count.
	set := func(mask uint) []keys.Domain {
		some := []keys.Domain{"stranger.example"}
		for i, home := range homes {
			if mask>>i&1 == 1 {
				some = append(some, home, home)
			}
		}
		return some
	}
	for quorum := 1; quorum <= len(homes); quorum++ {
		terms := Terms{Home: homes[0], Mirrors: homes[1:], Quorum: quorum}
		for mask := range uint(16) {
			check.Equal(t, "frozen", terms.Frozen(set(mask)), len(homes)-bits.OnesCount(mask) < quorum)
		}
	}
}

func TestKinds(t *testing.T) {
	for kind, want := range map[Kind]string{
		Mailbox: "post, keep", Pager: "post, instant", Voicemail: "post, keep", Fax: "post, keep",
		Room: "post and read, instant, retractable", Live: "post and read, instant, unstored",
		Group: "post and read, flood, retractable", Forum: "post and read, pull, retractable",
		Blog: "read, popular, retractable", Digest: "read, keep, retractable",
	} {
		preset, _ := check.Sure(ParseKind(strings.ToUpper(string(kind)))).Preset()
		lifetime, known := map[Lifetime]string{{}: "", {Retractable: true}: ", retractable", {Unstored: true}: ", unstored"}[preset.Lifetime]
		terms := check.Sure(room.Enact(preset.Terms("a.example"))).Policy
		check.Equal(t, string(kind), fmt.Sprintf("%v, %v%s", preset.Invited, terms.Strategy.Routine, lifetime), want)
		check.Equal(t, "keeps for ever", known, true)
		check.Equal(t, "others may list", terms.Listing == ReadersList, preset.Invited.Read)
		check.Equal(t, "has a size limit", terms.MaxSize > 0, kind == Pager)
	}
	check.Equal(t, "an unknown kind is taken", check.Err(ParseKind("mail")) == nil, false)
}

func TestATopicIsOneLineForReaders(t *testing.T) {
	room := New(keys.NewSecret(), Lifetime{})
	label := strings.Repeat("a", 63)
	domain := keys.Domain(label + "." + label + "." + label + "." + label[:61])
	longest := Title{
		Name: strings.Repeat("a", maxName), Kind: Voicemail, Topic: strings.Repeat("a", MaxTopic), Rotating: true,
		Owner: keys.Name(label).At(domain), Follows: check.Sure(room.Beget(room.ID)), Past: room.Past(Policy{Terms: Terms{Home: domain, Final: keys.Hash{1}}}),
	}
	sealed := check.Must(room.SealTitle(longest))(t)
	check.Equal(t, "for a reader", check.Sure(room.OpenTitle(sealed)).Topic, longest.Topic)
	check.Equal(t, "for a poster", check.Sure(check.Sure(Unlock(room.Descriptor, Secrets{Post: room.Post})).OpenTitle(sealed)).Topic, "")
	for _, bad := range []string{"a\r\nQUIT", "\x1b[2J", "a\u2028b", "a\u0085b", longest.Topic + "a"} {
		title := Title{Name: "ops", Topic: bad}
		check.Equal(t, "sealing fails", check.Err(room.SealTitle(title)) != nil, true)
		sealed[1] = room.Read.Cipher("title").Seal(codec.Encode(title), room.ID[:])
		check.Equal(t, "what a reader takes of it", check.Sure(room.OpenTitle(sealed)), Title{Name: "ops"})
	}
}
