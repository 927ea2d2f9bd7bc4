package ta_test

import (
	"slices"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta"
	"example.org/ums/ta/discover/discovertest"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
)

// claimant starts a chain whose near end asks a stub DNS, and whose far end has a name.
func claimant(t *testing.T, name keys.Domain) (internet *discovertest.Internet, tree tatest.Tree, a, far *tatest.Server) {
	internet = discovertest.Start(t)
	tree, a, far = chain(t, name, func(c *ta.Config) {
		if c.Domain == "a.example" {
			c.Discover, c.Discovery = true, internet.Config()
		}
	})
	return internet, tree, a, far
}

func locate(t *testing.T, s *tatest.Server, domain keys.Domain) (keys.Public, error) {
	peer, err := s.Agent().Peers().Locate(t.Context(), domain)
	return peer.Key(), err
}

// isShutOut checks that a server has no mail from another, and believes no certificate of its.
func isShutOut(t *testing.T, s, other *tatest.Server) {
	t.Helper()
	check.Is(t, "its mail", greets(t, other, s), wire.Unavailable)
	issuer := tatest.Operate(s, wire.Issuers, []keys.Domain{other.Config.Domain})[0]
	check.Equal(t, "it is an issuer", slices.Contains(issuer.Keys, keyOf(other)), false)
}

// pastTheGap moves on the clocks, so that DNS may be asked again.
func pastTheGap(tree tatest.Tree) { tree.Advance(2 * time.Minute) }

func TestTheTreeSuppliesOnlyANameThatIsVacantInDNS(t *testing.T) {
	const name = "bigmail.org"
	internet, tree, a, far := claimant(t, name)
	for _, record := range []string{"MX 10 mx.bigmail.org", "MX 0 .", "A 127.0.0.1", "AAAA ::1"} {
		internet.Withdraw(name)
		internet.Add(name + " " + record)
		pastTheGap(tree)
		check.Is(t, record, check.Err(locate(t, a, name)), wire.NoAgent)
		isShutOut(t, a, far)
	}

	internet.Break(name)
	pastTheGap(tree)
	check.Is(t, "while DNS fails", check.Err(locate(t, a, name)), wire.Unavailable)
	isShutOut(t, a, far)

	internet.Withdraw(name)
	pastTheGap(tree)
	awaitGreeting(t, a, far)

	// Its open connection does not outlast the next look-up.
	internet.Add(name + " MX 10 mx.bigmail.org")
	tree.Advance(time.Hour)
	check.Is(t, "once it takes internet mail", greets(t, a, far), wire.NoAgent)
	isShutOut(t, a, far)
}

func TestAPrivateNameNeedsNoAnswerFromDNS(t *testing.T) {
	internet, _, a, far := claimant(t, "c.internal")
	internet.Break("c.internal")
	awaitGreeting(t, a, far)
}

func TestDNSOverrulesTheTree(t *testing.T) {
	const name = "c.example"
	internet, tree, a, far := claimant(t, name)
	awaitGreeting(t, a, far)
	owner := tatest.Start(t, name)
	owner.Trust(a)
	internet.Publish(name, owner.Agent().Web())
	pastTheGap(tree)

	awaitGreeting(t, owner, a)
	check.Equal(t, "the key", check.Must(locate(t, a, name))(t), keyOf(owner))
	check.Equal(t, "the key of the connection", check.Must(a.Agent().Peers().Connect(t.Context(), name))(t).Key, keyOf(owner))
	check.Eventually(t, "the other is no member", func() bool { return census(a).Members == 2 })
	isShutOut(t, a, far)

	// DNS is asked again when a card says that the key has changed.
	internet.Publish(name, far.Agent().Web())
	tree.Advance(5 * time.Minute)
	tree.Await()
	check.Equal(t, "the key", peerOf(a, name).Key(), keyOf(far))
}

func TestALinkOverrulesTheTree(t *testing.T) {
	_, a, far := chain(t, "c.example")
	awaitGreeting(t, a, far)
	owner := tatest.Start(t, "c.example")
	tatest.Connect(owner, a)
	check.Equal(t, "members", census(a).Members, 2)
	check.Equal(t, "the key of the connection", check.Must(a.Agent().Peers().Connect(t.Context(), "c.example"))(t).Key, keyOf(owner))
	isShutOut(t, a, far)

	a.Restart()
	check.Eventually(t, "it has read its neighbour's roll", func() bool { return census(a) == wire.Census{Members: 2} })
	isShutOut(t, a, far)
}

func TestAServerThatSendsInternetMailAsksDNSFirst(t *testing.T) {
	const name = "bigmail.org"
	internet := discovertest.Start(t)
	internet.Add(name + " MX 10 mx.bigmail.org")
	tree, a, far := chain(t, name, func(c *ta.Config) { c.Discovery = internet.Config() })
	awaitGreeting(t, a, far) // With neither DNS nor a relay, the name could mean nothing else.

	internet.Break(name)
	a.Prepare(func(agent *ta.Agent) { agent.SetRelay(idleRelay{}, 0, false) })
	check.Is(t, "while DNS fails", check.Err(locate(t, a, name)), wire.Unavailable)
	internet.Withdraw(name)
	internet.Add(name + " MX 10 mx.bigmail.org")
	pastTheGap(tree)
	check.Is(t, "once it answers", check.Err(locate(t, a, name)), wire.NoAgent)
	isShutOut(t, a, far)
}

// idleRelay is one that is given nothing to send.
type idleRelay struct{ wire.Relay }

func TestTheTreeSuppliesNoDomainOfTheServersOwn(t *testing.T) {
	_, a, far := chain(t, "second.example")
	tatest.Operate(a, wire.AddDomain, "second.example")
	isShutOut(t, a, far)
}
