package lists_test

import (
	"net/mail"
	"slices"
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

// enrol subscribes an address without the exchange of mail.
func (s *stage) enrol(address string) {
	s.t.Helper()
	check.Must(s.Alice.AddSubscriber(s.t.Context(), dev, address))(s.t)
	s.worked()
	s.retry()
	tatest.Operate(s.A, wire.Subscribe, wire.Subscription{List: dev, Address: address, Step: wire.Confirm})
	s.worked()
	s.retry()
}

// putOff waits until the queue has tried something in vain.
func (s *stage) putOff(internet bool) {
	s.t.Helper()
	check.Eventually(s.t, "a copy has been put off", func() bool {
		return slices.ContainsFunc(tatest.Operate(s.A, wire.Queue, nil), func(w wire.Waiting) bool { return w.Reason != nil && w.Internet == internet })
	})
}

func TestAUserElsewhereGetsNothingBySMTP(t *testing.T) {
	s := listed(t, wire.ListRules{})
	frank := uatest.Join(t, s.B, s.B.AddUser("frank"))
	s.enrol(frank.Addr())
	s.subscribe("nobody@b.example")

	s.Peering.Cut()
	s.Alice.Deliver("in an outage", "dev")
	s.putOff(true)
	s.Peering.Heal()
	s.retry()
	large := strings.Repeat("The same again.\r\n", 20_000)
	s.Alice.Delivered(s.Alice.SubmitText(letterOf(s.Alice.Addr(), "large")+large, dev))
	got := has(t, frank, ua.Inbox, request, welcome, "in an outage", "large")
	s.take(frank.Addr())
	s.take("nobody@b.example", "in an outage", "large")

	post := frank.MustMail(got["large"].ID)
	check.Equal(t, "the post is whole", strings.HasSuffix(post, large), true)
	answer := check.Must(check.Must(mail.ReadMessage(strings.NewReader(post)))(t).Header.AddressList("Reply-To"))(t)
	check.Equal(t, "where a mail client answers", *answer[0], mail.Address{Name: "passed on by mailer-daemon@a.example, not signed by the From address", Address: dev})
}

func TestAUserAtAStrangersServerAcceptsTheListOnce(t *testing.T) {
	s := stageIn(t, uatest.NewStrangers(t), ua.TargetOptions{})
	s.open(wire.ListRules{})
	frank := uatest.Join(t, s.B, s.B.AddUser("frank"))
	s.enrol(frank.Addr())
	check.OK(t, frank.Move(ua.Inbox, has(t, frank, ua.Requests, request, welcome)[request].ID))
	frank.MustSync()
	s.Alice.Deliver("news", "dev")
	has(t, frank, ua.Inbox, request, welcome, "news")
	s.take(frank.Addr())
}

func TestASealedCopyIsWithdrawnWithItsSubscriber(t *testing.T) {
	s := listed(t, wire.ListRules{})
	frank := uatest.Join(t, s.B, s.B.AddUser("frank"))
	s.enrol(frank.Addr())
	has(t, frank, ua.Inbox, request, welcome)
	tatest.Operate(s.B, wire.SetQuota, wire.Account{Name: "frank", Quota: frank.Used()})
	s.Alice.Deliver("private", "dev")
	s.putOff(false)
	check.Must(s.Alice.RemoveSubscriber(t.Context(), dev, frank.Addr()))(t)
	tatest.Operate(s.B, wire.SetQuota, wire.Account{Name: "frank", Quota: 1 << 30})
	s.retry()
	has(t, frank, ua.Inbox, request, welcome)
}

func TestAUserWhoHasGoneIsNotTriedBySMTP(t *testing.T) {
	s := listed(t, wire.ListRules{})
	forgetFrank := uatest.BackUp(t, s.B)
	frank := uatest.Join(t, s.B, s.B.AddUser("frank"))
	s.enrol(frank.Addr())
	forgetFrank()
	s.Alice.Deliver("private", "dev")
	s.worked()
	s.retry()
	s.take(frank.Addr())
	check.Equal(t, "the bounce", check.Must(s.Alice.Subscribers(t.Context(), dev))(t)[0].Status, "5.1.6")
}

func TestAKickEndsASubscription(t *testing.T) {
	s := listed(t, wire.ListRules{}, carol)
	s.enrol("Bob+lists@b.example")
	check.Must(s.Alice.Kick(t.Context(), "dev", s.Bob.Address()))(t)
	s.Alice.Deliver("about bob", "dev")
	s.take(carol, "about bob")
	s.retry()
	s.Bob.MustSync()
	check.Equal(t, "what bob has of it", len(s.Bob.Found(ua.Inbox, 10, "about bob")), 0)
	check.Equal(t, "subscribers", len(check.Must(s.Alice.Subscribers(t.Context(), dev))(t)), 1)

	s.enrol(s.Bob.Addr())
	s.Alice.Another().MustSync()
	check.Equal(t, "subscribers once he is forgiven", len(check.Must(s.Alice.Subscribers(t.Context(), dev))(t)), 2)
}

func TestAMembersMailWaitsForTheGroup(t *testing.T) {
	for name, cut := range map[string]func(*stage) (heal func()){
		"the list's server is away": func(s *stage) func() { s.Peering.Cut(); return s.Peering.Heal },
		"their own server is away":  func(s *stage) func() { s.B.Door.Cut(); return s.B.Door.Heal },
		"the group is rotated meanwhile": func(s *stage) func() {
			s.B.Door.Cut()
			check.Must(s.Alice.Rotate(s.t.Context(), "dev"))(s.t)
			return s.B.Door.Heal
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := listed(t, wire.ListRules{}, carol)
			internet := uatest.OpenInternet(t, s.B)
			s.Alice.Deliver("first", "dev")
			has(t, s.Bob, "dev", "first")
			heal := cut(s)
			sent := s.Bob.Start("patient", dev)
			check.Equal(t, "meanwhile", sent.Status(), wire.Local)
			heal()
			check.Eventually(t, "it has left", func() bool { return s.Bob.Sync(t.Context()) == nil && len(check.Must(s.Bob.Unsent())(t)) == 0 })
			check.Equal(t, "trust", has(t, s.Alice, "dev", "first", "patient")["patient"].Trust, ua.Verified)
			s.take(carol, "first", "patient")
			internet.Carried(t)
		})
	}
}
