package compose_test

import (
	"fmt"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/ta"
	"example.org/ums/ta/discover/discovertest"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

func ways(routes []ua.Route, err error) string {
	all := []any{err}
	for _, r := range routes {
		all = append(all, r.Way)
	}
	return fmt.Sprint(all)
}

func TestRoutesPinNothingAndFixedOnesHold(t *testing.T) {
	w := uatest.NewWorld(t)
	net, alice := uatest.OpenInternet(t, w.A), w.Alice
	check.Must(alice.NewTarget(target.Room, "garden", ua.TargetOptions{}))(t)
	alice.MustSync()
	to := []string{"bob@b.example", "nowhere", "carol@c.example", "garden", "typo@a.example"}
	const want = "[<nil> sealed wrong ordinary sealed wrong]"
	check.Equal(t, "the routes", ways(alice.Routes(alice.Ctx, to)), want)

	tatest.Operate(w.A, wire.RemovePeer, "b.example")
	check.Equal(t, "someone only asked about", ways(alice.Routes(alice.Ctx, to[:1])), "[<nil> ordinary]")

	w.A.Trust(w.B)
	check.Eventually(t, "the fixed routes are the same", func() bool { return ways(alice.FixRoutes(alice.Ctx, to)) == want })
	tatest.Operate(w.A, wire.RemovePeer, "b.example")
	if _, err := alice.Send(alice.Ctx, ua.Draft{To: to[:1]}); !wire.Final(err) {
		t.Errorf("sending gave %v", err)
	}
	net.Carried(t)
}

func TestARouteIsUndecidedOnlyIfItCouldGoEitherWay(t *testing.T) {
	t.Parallel()
	dns := discovertest.Start(t)
	server := tatest.Start(t, "a.example", func(c *ta.Config) { c.Discover, c.Discovery = true, dns.Config() })
	uatest.OpenInternet(t, server)
	alice, dave := uatest.Join(t, server, server.AddUser("alice")), uatest.Join(t, server, server.AddUser("dave"))
	dns.Break("c.example")
	to := []string{"carol@c.example", dave.Addr()}
	check.Equal(t, "while DNS fails", ways(alice.FixRoutes(alice.Ctx, to)), "[<nil> undecided sealed]")
	server.Stop()
	check.Equal(t, "offline", ways(alice.Routes(alice.Ctx, to)), "[<nil> undecided sealed]")
}

func TestAnInviteNeverGoesAsOrdinaryMail(t *testing.T) {
	w := uatest.NewWorld(t)
	uatest.OpenInternet(t, w.A)
	alice := w.Alice
	check.Must(alice.NewTarget(target.Room, "garden", ua.TargetOptions{}))(t)
	alice.MustSync()
	check.Is(t, "inviting someone without ums", check.Err(alice.SendInvite(alice.Ctx, "garden", target.Rights{}, "bob@b.example, carol@c.example")), wire.Denied)
	w.A.Stop()
	check.Is(t, "inviting someone who cannot be looked up", check.Err(alice.SendInvite(alice.Ctx, "garden", target.Rights{}, "dave@d.example")), ua.ErrOffline)
	check.Equal(t, "messages sent", len(alice.MustList(ua.Sent)), 0)
}

func TestATargetThatAServerReadsIsNotCalledSealed(t *testing.T) {
	w := uatest.NewWorld(t)
	alice := w.Alice
	check.Must(alice.NewTarget(target.Group, "office", ua.TargetOptions{Audience: target.Colleagues}))(t)
	check.Must(alice.NewTarget(target.Group, "square", ua.TargetOptions{Audience: target.Anyone}))(t)
	alice.MustSync()
	to := []string{"bob@b.example", "office", "square"}
	check.Equal(t, "the routes", ways(alice.Routes(alice.Ctx, to)), "[<nil> sealed open public]")
	id, phone := alice.Deliver("To all", to...), alice.Another()
	phone.MustSync()
	check.Equal(t, "what another device knows", phone.MustMessage(id).Carriage, target.Sealed|target.ToColleagues|target.ToAnyone)
}
