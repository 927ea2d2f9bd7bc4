package irc_test

import (
	"slices"
	"strings"
	"testing"

	"example.org/ums/gateways/irc/irctest"
	"example.org/ums/internal/check"
	"example.org/ums/target"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

func TestJoiningAndMakingRooms(t *testing.T) {
	w := uatest.NewWorld(t)
	alice, bob := newBridge(w.Alice), newBridge(w.Bob)
	a, b, c := alice.connect(), bob.connect(), colleague(alice, "carol").connect()
	answers(t, a, "JOIN #ops", ` 403 alice #ops :No room has that name`)
	answers(t, a, "JOIN ops,#", ` 403 alice ops `, ` 403 alice # `)
	check.Equal(t, "targets made by mistake", len(check.Must(alice.Targets())(t)), 0)
	answers(t, a, "JOIN #ops,#secret +org,+private", `^:alice!\S+ JOIN #ops$`, ` 353 alice = #ops :@alice$`, `JOIN #secret$`)
	answers(t, a, "TOPIC #ops :Disks \x02and\x02 such", `^:alice!\S+ TOPIC #ops :Disks and such$`)
	a.Ask("PRIVMSG #ops :before carol")

	answers(t, c, "JOIN #secret", ` 403 `)
	check.Equal(t, "rooms that carol can find", len(c.Ask("LIST")), 3)
	answers(t, c, "LIST #OPS", ` 322 carol #ops 0 :\[open to you\]$`)
	check.Equal(t, "rooms that bob can find", len(b.Ask("LIST")), 2)
	c.Send("JOIN #Ops")
	c.Want(`^:carol!\S+ JOIN #ops$`)
	c.Want(` 332 carol \S+ :Disks and such$`)
	c.Want(`PRIVMSG \S+ :\[.*\] before carol$`)
	check.Eventually(t, "the owner shows", func() bool {
		return slices.ContainsFunc(c.Ask("NAMES #ops"), func(l irctest.Line) bool { return l.Text() == "@alice carol" })
	})
	answers(t, c, "TOPIC #ops :Mine", ` 482 `)
	c.Send("PRIVMSG #ops :hello")
	a.Want(`^:carol!\S+ JOIN #ops$`)
	a.Want(`^:carol!\S+ PRIVMSG #ops :hello$`)
	answers(t, a, "LIST", ` 322 alice #ops 2 :\[room\] Disks and such$`, ` 322 alice #secret 1 `, ` 323 `)
	answers(t, a, "MODE #secret\r\nMODE #ops b\r\nMODE #ops +k x", ` 324 alice #secret :?\+int$`, ` 368 `, ` 477 `)

	answers(t, a, "INVITE nobody #secret", ` 401 `)
	answers(t, a, "INVITE bob|b.example #secret", ` 341 alice bob\|b.example :#secret$`)
	for _, l := range b.Until(`^:alice\|a.example!\S+ INVITE bob :#secret$`) {
		check.Equal(t, "a link in "+l.Raw, strings.Contains(l.Raw, "ums-invite"), false)
	}
	answers(t, b, "JOIN #secret", `JOIN #secret$`, ` 366 `)
	a.Want(`^:bob\|b.example!\S+ JOIN #secret$`)

	check.Must(bob.NewTarget(target.Blog, "notes", ua.TargetOptions{Audience: target.Anyone}))(t)
	bob.say("notes", "a first note")
	bob.MustSync()
	answers(t, a, "JOIN #none@b.example", ` 403 `)
	a.Send("JOIN #notes@b.example")
	a.Want(` 470 alice #notes@b.example #notes `)
	a.Want(`PRIVMSG #notes :.*a first note$`)
	answers(t, a, "PRIVMSG #notes :mine", ` 404 alice #notes :Not sent`)
	alice.connect().Want(`JOIN #notes$`)
}

func TestTwoInvitesByOneName(t *testing.T) {
	alice, bob := pair(t)
	carol := colleague(alice, "carol")
	var last string
	for _, owner := range []*bridge{bob, carol} {
		check.Must(owner.NewTarget(target.Room, "plans", ua.TargetOptions{}))(t)
		last = owner.Delivered(owner.SendInvite(owner.Ctx, "plans", target.Rights{}, alice.Addr())).String()
	}
	alice.AwaitMessages(ua.Inbox, 2)
	a := alice.enter()
	answers(t, a, "JOIN #plans", ` 473 alice #plans :.*both bob@b.example and carol@a.example`)
	answers(t, a, "JOIN #plans "+last[:12], `JOIN #plans$`)
	carol.say("plans", "hers")
	a.Want(`^:carol!\S+ PRIVMSG #plans :hers$`)
}

func TestPartingLosesNothing(t *testing.T) {
	alice, bob := pair(t)
	b, phone := bob.enter(), bob.enter()
	alice.say("ops", "before")
	b.Want(`:before$`)
	answers(t, b, "PART #ops :bye", `^:bob!\S+ PART #ops :bye$`)
	phone.Want(`^:bob!\S+ PART #ops `)
	answers(t, b, "PART #ops", ` 442 `)
	phone.Quit()
	b.Quit()

	alice.say("ops", "meanwhile")
	bob.awaitPost("ops", "meanwhile")
	b = bob.connect()
	check.Equal(t, "lines at login", len(b.Ask()), 0)
	b.Send("JOIN #ops")
	b.Want(` 366 `)
	alice.say("ops", "after")
	check.Same(t, "the posts", replayed(b.Until(`after$`)), []string{"meanwhile", "after"})

	a := alice.enter()
	answers(t, b, "LEAVE #ops", `PART #ops `)
	a.Want(`^:bob\|b.example!\S+ PART #ops :Has left$`)
	check.Equal(t, "bob's targets", len(check.Must(bob.Targets())(t)), 0)
}

func TestKicking(t *testing.T) {
	alice, bob := pair(t)
	a, b := alice.enter(), bob.enter()
	answers(t, b, "KICK #ops alice|a.example", ` 482 `)
	answers(t, a, "KICK #ops carol", ` 441 `)
	answers(t, a, "KICK #ops bob|b.example", `^:alice!\S+ KICK #ops bob\|b.example `)
	b.Want(`^:alice\|a.example!\S+ KICK #ops bob `)
	check.Equal(t, "members", len(check.Must(alice.Members("ops"))(t)), 1)
	answers(t, b, "JOIN #ops", ` 473 `)

	a.Send("INVITE bob|b.example #ops")
	b.Want(` INVITE bob `)
	answers(t, b, "JOIN #ops", `JOIN #ops$`)
	b.Send("PRIVMSG #ops :back")
	a.Want(`PRIVMSG #ops :back$`)
}

func TestWhoIsWhere(t *testing.T) {
	alice, bob := pair(t)
	a, b := alice.enter("away-notify"), bob.enter()
	answers(t, a, "NAMES #ops", ` 353 alice = #ops :@alice bob\|b.example$`, ` 366 `)
	answers(t, b, "AWAY :at lunch", ` 306 `)
	a.Want(`^:bob\|b.example!\S+ AWAY :at lunch$`)
	answers(t, a, "WHO #ops", ` 352 alice #ops alice a.example \S+ alice H@ `, ` 352 .* bob\|b.example G :0 bob@b.example$`, ` 315 `)
	answers(t, a, "WHOIS bob|b.example", ` 311 alice bob\|b.example bob b.example \* :bob@b.example$`, ` 319 .*:#ops$`, ` 301 .*:at lunch$`, ` 318 `)
	answers(t, a, "PRIVMSG bob|b.example :hello", ` 301 .*:at lunch$`)
	answers(t, a, "ISON carol bob|b.example\r\nUSERHOST alice", ` 303 alice :bob\|b.example$`, ` 302 alice :alice=\+alice@a.example$`)
	answers(t, a, "WHOIS nobody", ` 401 `, ` 318 `)
	b.Quit()
	check.Eventually(t, "the away text ends with its connection", func() bool { return bob.Away() == "" })

	b = bob.enter()
	answers(t, a, "TOPIC #ops\r\nTOPIC #ops :Disks", ` 331 `, ` TOPIC `)
	b.Want(`^:alice\|a.example!\S+ TOPIC #ops :Disks$`)
}

func TestPartingIsSeenAndLasts(t *testing.T) {
	alice := newBridge(uatest.NewWorld(t).Alice)
	carol := colleague(alice, "carol")
	a, c := alice.connect(), carol.connect()
	a.Ask("JOIN #ops +org")
	c.Send("JOIN #ops")
	a.Want(`^:carol!\S+ JOIN #ops$`)
	a.Ask("NAMES #ops")
	c.Send("PART #ops")
	a.Want(`^:carol!\S+ PART #ops `)
	answers(t, a, "NAMES #ops", ` 353 alice = #ops :@alice$`)

	c.Ask("JOIN #own +private", "PART #own")
	alice.say(carol.Addr(), "later")
	for _, l := range append(c.Until(`:later$`), c.Ask()...) {
		check.Equal(t, "a JOIN in "+l.Raw, l.Command == "JOIN", false)
	}

	c.Ask("LEAVE #ops")
	check.Must(carol.Accept(carol.Ctx, check.Must(carol.OpenInvite(carol.Ctx, "ops"))(t), ""))(t)
	c.Want(`^:carol!\S+ JOIN #ops$`)
}

func TestASlowJoinHoldsUpNoPost(t *testing.T) {
	w := uatest.NewWorld(t)
	check.Must(w.Bob.NewTarget(target.Blog, "notes", ua.TargetOptions{Audience: target.Anyone}))(t)
	w.Bob.MustSync()
	alice := newBridge(w.Alice)
	carol, a := colleague(alice, "carol"), alice.connect("echo-message")
	release := w.Peering.Forth.Hold()
	defer release()
	a.Send("PRIVMSG carol :joining", "JOIN #notes@b.example")
	a.Want(`:joining$`)
	carol.say(alice.Addr(), "meanwhile")
	check.Equal(t, "lines up to the post", len(a.Until(`:meanwhile$`)), 1)
	release()
	a.Want(`JOIN #notes$`)
}
