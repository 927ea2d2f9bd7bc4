package lists_test

import (
	"fmt"
	"net/mail"
	"slices"
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua"
	"example.org/ums/ua/inlet"
	"example.org/ums/ua/office"
	"example.org/ums/ua/uatest"
)

func author(t *testing.T, m sent) mail.Address {
	return *check.Must(mail.ParseAddress(m.Get("From")))(t)
}

func TestAConversationBetweenMembersAndSubscribers(t *testing.T) {
	s := newStage(t)
	s.Alice.Deliver("before", "dev")
	s.open(wire.ListRules{})
	s.subscribe(carol, dave)
	s.Bob.MustSync()
	check.Equal(t, "what bob is shown", check.Must(s.Bob.Target(t.Context(), "dev"))(t).MailingList, dev)

	said := check.Must(s.Bob.Say(t.Context(), "dev", ua.Line{Text: "Is it down?"}))(t)[0]
	has(t, s.Alice, "dev", "before", "")
	got, other := s.take(carol, "Is it down?")[0], s.take(dave, "Is it down?")[0]
	check.Equal(t, "From", author(t, got), mail.Address{Name: "bob at b.example via dev", Address: dev})
	for field, want := range map[string]string{
		"Message-ID": messageID(said.ID), "To": dev, "List-Id": "<dev.a.example>", "List-Post": "<mailto:" + dev + ">",
		"Precedence": "list", "List-Unsubscribe-Post": "List-Unsubscribe=One-Click",
	} {
		check.Equal(t, field, got.Get(field), want)
	}
	check.Equal(t, "each has their own ways", got.returnPath != other.returnPath && got.Get("List-Unsubscribe") != other.Get("List-Unsubscribe"), true)

	for range 2 { // as after a 250 that was lost
		check.OK(t, s.write(carol, "Dev@a.example", "It is", "In-Reply-To: "+messageID(said.ID), "Cc: private@c.example"))
	}
	answer := has(t, s.Bob, "dev", "before", "", "It is")["It is"]
	check.Equal(t, "trust", answer.Trust, ua.Unsigned)
	history := check.Must(s.Bob.History(t.Context(), "dev", ua.Span{}))(t)
	check.Equal(t, "the parent", history[len(history)-1].Parent, said.ID)
	got = s.take(dave, "It is")[0]
	check.Equal(t, "From", author(t, got).Name, "carol at c.example (by mail) via dev")
	check.Equal(t, "In-Reply-To", got.Get("In-Reply-To"), messageID(said.ID))
	check.Equal(t, "Cc", got.Get("Cc"), "")
}

func TestWhatStaysInTheGroup(t *testing.T) {
	s := listed(t, wire.ListRules{}, carol)
	erin := uatest.Join(t, s.A, s.A.AddUser("erin"))
	check.Must(erin.Accept(t.Context(), check.Must(s.Alice.Invite(t.Context(), "dev", target.Rights{}))(t), ""))(t)
	erin.MustSync()
	for _, field := range []string{"Auto-Submitted: auto-replied", "List-Id: <dev.a.example>"} {
		s.Alice.Delivered(s.Alice.SubmitText(letterOf(s.Alice.Addr(), "echo", field), dev))
	}
	s.take(carol)

	s.refuseCarol(wire.Unavailable.Errorf("busy"))
	regretted := s.Alice.Deliver("regretted", "dev")
	s.Alice.Deliver("meant", "dev")
	check.Eventually(t, "both have been put off", func() bool {
		tried := slices.DeleteFunc(tatest.Operate(s.A, wire.Queue, nil), func(w wire.Waiting) bool { return w.Reason == nil })
		return len(tried) == 2
	})
	s.Alice.MustSync()
	check.Must(s.Alice.Retract(t.Context(), regretted))(t)
	s.refuseCarol(nil)
	s.retry()
	s.take(carol, "meant")
	check.Equal(t, "bounces", s.carol().Bounces, 0)
}

// retry has the queue send what has been deferred.
func (s *stage) retry() {
	s.t.Helper()
	check.Eventually(s.t, "the queue is empty", func() bool {
		tatest.Operate(s.A, wire.Retry, "")
		return len(tatest.Operate(s.A, wire.Queue, nil)) == 0
	})
}

func TestLargePosts(t *testing.T) {
	s := listed(t, wire.ListRules{}, carol)
	s.Bob.MustSync()
	const line = "The same again.\r\n"
	for subject, size := range map[string]int{"large": maxSize - 10_000, "too large": maxSize + 10_000} {
		s.Bob.Delivered(s.Bob.SubmitText(letterOf(s.Bob.Addr(), subject)+strings.Repeat(line, size/len(line)), dev))
		got := s.take(carol, subject)[0]
		check.Equal(t, subject+" is whole", strings.Count(got.whole, line) == size/len(line), size < maxSize)
		check.Equal(t, subject+" says that it is cut", strings.Contains(got.whole, "only the start"), size > maxSize)
	}
}

func TestEachOfManySubscribersGetsAPostOnce(t *testing.T) {
	s := listed(t, wire.ListRules{})
	var all []string
	for i := range 130 { // more than one commit queues
		all = append(all, fmt.Sprintf("reader%d@d%d.example", i, i%7))
		check.Must(s.Alice.AddSubscriber(t.Context(), dev, all[i]))(t)
		tatest.Operate(s.A, wire.Subscribe, wire.Subscription{List: dev, Address: all[i], Step: wire.Confirm})
	}
	s.Alice.Deliver("to all", "dev")
	for _, address := range all {
		s.take(address, request, welcome, "to all")
	}
}

func TestTheListFollowsItsGroup(t *testing.T) {
	s := listed(t, wire.ListRules{}, carol)
	check.Must(s.Alice.Rotate(t.Context(), "dev"))(t)
	s.Bob.MustSync()
	s.Bob.Deliver("after a rotation", "dev")
	s.take(carol, "after a rotation")
	check.Must(s.Alice.Another().Kick(t.Context(), "dev", s.Bob.Address()))(t)
	check.OK(t, s.write(carol, dev, "after a kick"))
	has(t, s.Alice, "dev", "after a rotation", "after a kick")
	has(t, s.Bob, "dev", "after a rotation")
	s.take(carol, "after a kick")
}

func TestTheWaysInWhichAListEnds(t *testing.T) {
	for name, end := range map[string]func(*stage){
		"closing the list": func(s *stage) {
			before := check.Must(s.Alice.Target(s.t.Context(), "dev"))(s.t)
			after := check.Must(s.Alice.CloseList(s.t.Context(), "dev"))(s.t)
			check.Equal(s.t, "the keys are new", after.ID != before.ID, true)
			s.Alice.Deliver("private", "dev")
		},
		"closing the group": func(s *stage) { check.OK(s.t, s.Alice.CloseTarget("dev")) },
		"a transfer": func(s *stage) {
			check.OK(s.t, s.Alice.Transfer(s.t.Context(), "dev", s.Bob.Address()))
			check.Eventually(s.t, "bob accepts", func() bool { return s.Bob.TakeOver(s.t.Context(), "dev") == nil })
			check.Eventually(s.t, "bob owns it", func() bool {
				s.Alice.MustSync()
				s.Bob.MustSync()
				return check.Must(s.Bob.Target(s.t.Context(), "dev"))(s.t).Owner
			})
			s.Bob.Deliver("private", "dev")
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := listed(t, wire.ListRules{}, carol)
			s.refuseCarol(wire.Unavailable.Errorf("busy"))
			s.Alice.Deliver("farewell", "dev")
			end(s)
			s.Alice.MustSync()
			check.Equal(t, "the list that members are shown", check.Must(s.Alice.Target(t.Context(), "dev"))(t).MailingList, "")
			check.Is(t, "mail while it ends", s.write(carol, dev, "late"), wire.Closed)
			s.refuseCarol(nil)
			s.worked()
			s.retry()
			s.take(carol, "farewell")
			check.Equal(t, "lists left", len(tatest.Operate(s.A, wire.Lists, "")), 0)
			check.Is(t, "mail afterwards", s.write(carol, dev, "later"), wire.NotFound)
		})
	}
}

func TestARemovedListIsNotRevivedByItsGroup(t *testing.T) {
	s := listed(t, wire.ListRules{}, dave)
	tatest.Operate(s.A, wire.RemoveList, dev)
	check.Must(s.Alice.NewTarget(target.Group, "other", ua.TargetOptions{}))(t)
	check.Must(s.Alice.OpenList(t.Context(), "other", dev, wire.ListRules{}))(t)
	s.subscribe(carol)
	check.Must(s.Alice.Rotate(t.Context(), "dev"))(t)
	check.Equal(t, "alice is warned", s.Alice.Warned("out of action"), true)
	s.Alice.Deliver("in the old group", "dev")
	s.Alice.Deliver("in the new group", dev)
	s.take(carol, "in the new group")
	s.take(dave)
}

func TestMailThatIsRefused(t *testing.T) {
	s := listed(t, wire.ListRules{}, carol)
	check.Is(t, "a stranger", s.write(dave, dev, "hello"), wire.Denied)
	check.Is(t, "an unknown tag", s.write(carol, "dev+what@a.example", "hello"), wire.Denied)
	check.Is(t, "two authors", s.write(carol, dev, "hello", "From: "+dave), wire.Denied)
	check.Is(t, "a report", s.bring(dev, office.Incoming{Vouched: true}, letterOf(carol, "hello")), wire.Denied)
	for _, field := range []string{"Auto-Submitted: auto-replied", "Precedence: bulk", "List-Id: <dev.a.example>", "X-Autoreply: yes"} {
		check.Is(t, field, s.write(carol, dev, "hello", field), wire.Denied)
	}
	check.OK(t, s.write(carol, dev, "by hand", "Auto-Submitted: no"))
	check.OK(t, s.write(dave, "dev+owner@a.example", "let me in"))
	has(t, s.Alice, "dev", "by hand")
	has(t, s.Alice, ua.Inbox, "let me in")
	s.take(dave)
}

func TestUsersWhoWriteToTheAddress(t *testing.T) {
	s := listed(t, wire.ListRules{OpenToAll: true}, carol)
	s.Bob.MustSync()
	s.Bob.Deliver("from a member", dev, "dev")
	check.Equal(t, "a member's post", has(t, s.Alice, "dev", "from a member")["from a member"].Trust, ua.Verified)

	frank := uatest.Join(t, s.B, s.B.AddUser("frank"))
	_, err := frank.SubmitText(letterOf(frank.Addr(), "no gateway"), dev)
	check.Is(t, "without internet mail", err, wire.Unsupported)

	erin := uatest.Join(t, s.A, s.A.AddUser("erin"))
	erin.Deliver("join", "dev+subscribe@a.example")
	erin.Delivered(erin.Reply(t.Context(), has(t, erin, ua.Inbox, request)[request].ID, ua.Draft{Text: strings.NewReader("yes")}))
	erin.Deliver("from a colleague", dev)
	has(t, erin, ua.Inbox, request, welcome, "from a colleague")
	s.take(carol, "from a member", "from a colleague")
}

func TestAPolicyCannotCaptureSomeonesMail(t *testing.T) {
	s := listed(t, wire.ListRules{})
	tatest.Operate(s.A, wire.RemoveList, dev)
	user := uatest.Join(t, s.A, s.A.AddUser("dev"))
	s.Bob.MustSync()
	check.Equal(t, "what the policy claims", check.Must(s.Bob.Target(t.Context(), "dev"))(t).MailingList, dev)
	s.Bob.Deliver("private", dev)
	has(t, user, ua.Inbox, "private")
	has(t, s.Alice, "dev")
}

func TestAMirroredGroupsPostsGoOutOnce(t *testing.T) {
	s := stageIn(t, uatest.NewWorld(t), ua.TargetOptions{Mirrors: []keys.Domain{"b.example"}, Quorum: 1})
	s.open(wire.ListRules{})
	s.subscribe(carol)
	s.Bob.MustSync()
	s.Peering.Cut()
	large := strings.Repeat("The same again.\r\n", 20_000)
	s.Bob.Delivered(s.Bob.SendRaw(t.Context(), []string{"dev"}, strings.NewReader(letterOf(s.Bob.Addr(), "at the mirror")+large)))
	s.Peering.Heal()
	check.Eventually(t, "the body has followed, and gone out", func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return len(s.sent[carol]) > 0
	})
	check.Equal(t, "it is whole", strings.HasSuffix(s.take(carol, "at the mirror")[0].whole, large), true)

	check.OK(t, s.write(carol, dev, "by mail"))
	has(t, s.Bob, "dev", "at the mirror", "by mail")
	s.take(carol, "by mail")
}

func TestAWebhooksPostGoesOut(t *testing.T) {
	s := listed(t, wire.ListRules{}, carol)
	_, token, err := s.Alice.AddHook(t.Context(), "dev", "ci")
	check.OK(t, err)
	hook := check.Must(check.Must(inlet.Open(t.Context(), s.A, t.TempDir()))(t).Hook(t.Context(), token))(t)
	check.Must(hook.Post(t.Context(), inlet.Message{Subject: "built", Text: "All is well."}))(t)
	check.Equal(t, "From", author(t, s.take(carol, "built")[0]), mail.Address{Name: "ci (by webhook) via dev", Address: dev})
}
