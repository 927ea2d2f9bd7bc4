package target_test

import (
	"fmt"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/target"
)

func TestAMoveNeedsTheRootKeyOrTheOldAgent(t *testing.T) {
	root, old, other := keys.NewPhrase().Root(), keys.NewSecret().Signer(), keys.NewSecret().Signer()
	account, identity := root.Account(1)
	voice := account.Voice().Signer()
	move := target.Relocation{
		From: target.Abode{Address: "alice@a.example", Agent: old.Public()}, To: target.Abode{Address: "ally@c.example", Agent: other.Public()},
		Identity: identity, Serial: 1, Time: 1,
	}
	good := move.Sign(voice).Countersign(old)
	check.OK(t, good.Verify())
	check.OK(t, move.Sign(root.Signer()).Verify())

	redirected, promoted := good, move.Sign(voice)
	redirected.To.Address, promoted.ByRoot = "mallory@c.example", true
	for what, notice := range map[string]target.MoveNotice{
		"without consent":      move.Sign(voice),
		"with another's":       move.Sign(voice).Countersign(other),
		"by the agent alone":   move.Sign(old).Countersign(old),
		"changed":              redirected.Countersign(old),
		"passed off as a root": promoted,
	} {
		check.Is(t, what, notice.Verify(), keys.ErrSignature)
	}

	move.From, move.To, move.Serial = move.To, move.From, 2
	back := move.Sign(voice).Countersign(other)
	check.OK(t, target.Moves{good, back}.Verify(identity.Root))
	check.Is(t, "a gap", target.Moves{back}.Verify(identity.Root), target.ErrMismatch)
	check.Is(t, "another person's", target.Moves{good}.Verify(other.Public()), target.ErrMismatch)
	move.To = move.From
	check.Is(t, "to the same domain", move.Sign(root.Signer()).Verify(), codec.ErrMalformed)
}

func TestTheNewAgentTakesTheOldOnesPlace(t *testing.T) {
	for _, c := range []struct {
		homes []keys.Domain
		want  string
	}{
		{[]keys.Domain{"old"}, "[new] 1"},
		{[]keys.Domain{"other"}, "[other] 1"},
		{[]keys.Domain{"other", "old"}, "[other new] 2"},
		{[]keys.Domain{"old", "other", "new"}, "[new other] 2"},
	} {
		terms := target.Terms{Serial: 4, Home: c.homes[0], Mirrors: c.homes[1:], Quorum: len(c.homes), Audience: target.Colleagues}.Rehomed("old", "new")
		check.Equal(t, fmt.Sprint(c.homes), fmt.Sprint(terms.Homes(), terms.Quorum), c.want)
		check.Equal(t, "serial", terms.Serial, 5)
		check.Equal(t, "audience", terms.Audience, target.Invitees)
	}
}
