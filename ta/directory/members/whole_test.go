package members

import (
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/store/peering"
	"example.org/ums/ta/wire"
)

// restart opens the roll again, as that of an agent with these parents.
func (b *bench) restart(parents ...keys.Domain) {
	b.save()
	config := b.config
	config.Parents = parents
	b.Roll = check.Must(Open(config))(b.t)
}

// awaiting is the notice of a member that has not heard from any of its parents.
func (b *bench) awaiting(domain keys.Domain, parents ...keys.Domain) wire.Notice {
	signer := newSigner()
	claim := b.card(domain, signer, 0).MemberClaim
	claim.Awaits = parents
	return behind(claim.Sign(signer))
}

func (b *bench) announces() []keys.Domain {
	b.own.Card = nil
	b.update(func() { b.issue(b.card(b.config.Domain, b.config.Signer, 0).MemberClaim) })
	return b.own.Card.Awaits
}

func TestARollIsWholeOnceItReachesTheTop(t *testing.T) {
	t.Parallel()
	b, child, parent := newBench(t, "a.example"), newLine("child.example"), newLine("parent.example")
	check.Equal(t, "a root's", closed(b.Whole()), true)
	b.restart("parent.example", "spare.example")
	check.Same(t, "what its card awaits", b.announces(), b.config.Parents)
	b.hear(child, b.awaiting("child.example"))
	check.Equal(t, "with a child", closed(b.Whole()), false)
	b.restart("parent.example", "spare.example")
	check.Equal(t, "after a restart", closed(b.Whole()), false)

	b.hear(child, b.awaiting("child.example", "nowhere.example"))
	b.hear(parent, b.awaiting("parent.example", "root.example"))
	check.Equal(t, "under a parent that has not joined its own", closed(b.Whole()), false)
	b.hear(parent, b.awaiting("root.example"))
	check.Equal(t, "with the root", closed(b.Whole()), true)
	check.Equal(t, "parents that its card awaits", len(b.announces()), 0)
	b.restart("parent.example", "spare.example")
	check.Equal(t, "after a restart", closed(b.Whole()), true)
	check.Equal(t, "members", b.Census().Members, 4)
}

func TestTwoThatNameEachOtherAreAWholeTree(t *testing.T) {
	t.Parallel()
	b := newBench(t, "a.example")
	b.restart("b.example")
	b.hear(newLine("b.example"), b.awaiting("b.example", "a.example"))
	check.Equal(t, "it is whole", closed(b.Whole()), true)
}

func TestALongStopDoesNotMakeAnAgentALoneOne(t *testing.T) {
	t.Parallel()
	b := newBench(t, "a.example")
	card := b.card("b.example", newSigner(), 0)
	b.hear(newLine("b.example"), behind(card))
	b.ahead.Add(int64(2 * DefaultLease))
	b.restart()
	b.seats["b.example"].overdue = time.Now().Add(time.Hour) // However slow the test is.
	b.pass(0)
	b.has("at a root", "b.example", card, "")
	b.seats["b.example"].overdue = time.Now().Add(-2 * grace)
	b.pass(0)
	b.has("after the grace", "b.example", nil, "")

	b.hear(newLine("b.example"), b.awaiting("b.example"))
	b.ahead.Add(int64(2 * DefaultLease))
	b.restart("b.example")
	check.Equal(t, "a child's roll is whole", closed(b.Whole()), false)
	b.save()
	check.Equal(t, "rows on disk", len(check.Must(peering.Memberships(b.config.Store))(t)), 0)
}
