package alias

import (
	"slices"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/wire/record"
	"example.org/ums/target"
	"example.org/ums/tism"
)

const (
	help  keys.Address = "help@a.example"
	start tism.Time    = 1_800_000_000_000_000
)

var (
	home, next, rogue = keys.Secret{1}.Signer(), keys.Secret{2}.Signer(), keys.Secret{3}.Signer()
	issuers           = []keys.Public{home.Public()}
)

// made returns an alias of the person with a seed, as their first agent would have it.
func made(seed byte, generation keys.Generation, change func(*Direction)) (Alias, keys.Signer) {
	account, identity := keys.Phrase{seed}.Root().Account(generation)
	d := Direction{Address: help, Owner: identity, Serial: start, Course: Course{Legs: []Leg{{Address: "bob@b.example"}}}}
	change(&d)
	signer := account.Voice().Signer()
	return Alias{Deed: Claim{Address: help, Root: identity.Root}.Grant(home), Pointing: d.Sign(signer)}, signer
}

func unchanged(*Direction) {}

func leased(a Alias, keeper keys.Signer) record.Leased {
	return a.Record(keeper).Lease(keeper, start, time.Hour)
}

func moved(a Alias, owner keys.Signer, from, to keys.Signer) Alias {
	move := target.Relocation{
		From: target.Abode{Address: "alice@a.example", Agent: from.Public()}, To: target.Abode{Address: "alice@c.example", Agent: to.Public()},
		Identity: a.Owner, Serial: 1, Time: start,
	}
	a.Moves = target.Moves{move.Sign(owner).Countersign(from)}
	return a
}

func TestOnlyAWholeRecordFromItsKeeperIsRead(t *testing.T) {
	genuine, owner := made(1, 1, unchanged)
	stranger, _ := made(2, 1, unchanged)
	with := func(change func(*Alias)) Alias { a := genuine; change(&a); return a }
	unconsented := moved(genuine, owner, home, rogue)
	unconsented.Moves[0] = unconsented.Moves[0].Countersign(rogue)
	other, _ := made(1, 1, func(d *Direction) { d.Address = "sales@a.example" })

	for name, c := range map[string]struct {
		record.Leased
		want error
	}{
		"the genuine one":              {leased(genuine, home), nil},
		"one that has moved":           {leased(moved(genuine, owner, home, next), next), nil},
		"re-pointed by its server":     {leased(with(func(a *Alias) { a.Course.Legs = []Leg{{Address: "eve@a.example"}} }), home), keys.ErrSignature},
		"pointed by a stranger":        {leased(with(func(a *Alias) { a.Pointing = stranger.Pointing }), home), target.ErrMismatch},
		"the pointing of another name": {leased(with(func(a *Alias) { a.Pointing = other.Pointing }), home), target.ErrMismatch},
		"put through another server":   {leased(genuine, rogue), target.ErrMismatch},
		"a deed of another server's":   {leased(with(func(a *Alias) { a.Deed = a.Deed.Grant(rogue) }), rogue), target.ErrMismatch},
		"a deed that was altered":      {leased(with(func(a *Alias) { a.Pointing, a.Deed.Root = stranger.Pointing, stranger.Owner.Root }), home), keys.ErrSignature},
		"moved without consent":        {leased(unconsented, rogue), keys.ErrSignature},
		"moved from another server":    {leased(moved(genuine, owner, rogue, next), next), target.ErrMismatch},
		"kept by the server left":      {leased(moved(genuine, owner, home, next), home), target.ErrMismatch},
	} {
		check.Is(t, name, check.Err(Read(c.Leased, help, issuers, start)), c.want)
	}
}

func TestAnExpiredRecordIsNotRead(t *testing.T) {
	a, _ := made(1, 1, unchanged)
	l, end := leased(a, home), start.Add(time.Hour)
	check.OK(t, check.Err(Read(l, help, issuers, end-1)))
	check.Equal(t, "it is refused at its end", check.Err(Read(l, help, issuers, end)) != nil, true)
	l.Lease.Expires++
	check.Is(t, "a longer lease", check.Err(Read(l, help, issuers, end)), keys.ErrSignature)
}

func TestNoChangedBitIsRead(t *testing.T) {
	a, owner := made(1, 1, unchanged)
	data := codec.Encode(moved(a, owner, home, next))
	for i := range data {
		changed := slices.Clone(data)
		changed[i] ^= 1 << (i % 8)
		var b Alias
		if codec.Decode(changed, &b) == nil && b.Verify() == nil {
			t.Errorf("it verifies with byte %d changed", i)
		}
	}
}

func TestACourseIsBounded(t *testing.T) {
	invite := target.Invite{Version: keys.Current, Target: target.ID{1}, Home: "a.example", Post: keys.Secret{1}, Read: keys.Secret{2}}
	for name, change := range map[string]func(*Direction){
		"too many legs":         func(d *Direction) { d.Course.Legs = slices.Repeat(d.Course.Legs, MaxLegs+1) },
		"too many stages":       func(d *Direction) { d.Course.Stage, d.Stages = 1, slices.Repeat([][]byte{{1}}, MaxStages+1) },
		"a stage that is not":   func(d *Direction) { d.Course.Stage = 1 },
		"a skipped stage":       func(d *Direction) { d.Course.Stage, d.Stages = 2, [][]byte{{1}, {2}} },
		"a leg that is no name": func(d *Direction) { d.Course.Legs[0].Address = "bob\x1b@b.example" },
		"a read secret":         func(d *Direction) { d.Course.Legs[0] = Leg{Invite: invite} },
	} {
		a, _ := made(1, 1, change)
		check.Is(t, name, a.Verify(), codec.ErrMalformed)
	}
}

func TestNoSerialOutbidsNewKeysOrAMove(t *testing.T) {
	first, owner := made(1, 1, unchanged)
	far, _ := made(1, 1, func(d *Direction) { d.Serial = tism.MaxTime })
	rekeyed, _ := made(1, 2, unchanged)
	check.Equal(t, "a later serial", first.Rank().Before(far.Rank()), true)
	check.Equal(t, "new keys", far.Rank().Before(rekeyed.Rank()), true)
	check.Equal(t, "a move", far.Rank().Before(moved(first, owner, home, next).Rank()), true)
	check.Equal(t, "itself", first.Rank().Before(first.Rank()), false)
}

func TestAStageOpensForItsServiceAndAliasAlone(t *testing.T) {
	service, rest := keys.Secret{4}.Opener(), Course{Legs: []Leg{{Address: "carol@c.example"}}}
	d := Direction{Address: help, Stages: [][]byte{check.Must(Stage{Next: rest}.Seal(help, service.Recipient()))(t)}}
	check.Same(t, "the rest", check.Must(d.Open(1, service))(t).Next.Legs, rest.Legs)
	check.Is(t, "another key", check.Err(d.Open(1, keys.Secret{5}.Opener())), keys.ErrOpen)
	check.Is(t, "another stage", check.Err(d.Open(2, service)), keys.ErrOpen)
	d.Address = "sales@a.example"
	check.Is(t, "another alias", check.Err(d.Open(1, service)), keys.ErrOpen)
}

func FuzzAlias(f *testing.F) {
	a, owner := made(1, 1, unchanged)
	f.Add(codec.Encode(moved(a, owner, home, next)))
	f.Fuzz(func(t *testing.T, data []byte) {
		var a Alias
		if codec.Decode(data, &a) == nil && a.Verify() == nil && !slices.Equal(codec.Encode(a), data) {
			t.Error("it has two encodings")
		}
	})
}
