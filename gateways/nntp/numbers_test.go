package nntp_test

import (
	"strings"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

func TestNumbersOutlastFilingRetractionAndALostCache(t *testing.T) {
	w := uatest.NewWorld(t)
	alice := w.Alice
	w.Bob.Host(target.Group, "ops", ua.TargetOptions{}, alice)
	var ids []tism.ID
	for _, subject := range []string{"Moved early", "Moved", "Deleted", "Retracted"} {
		ids = append(ids, w.Bob.Deliver(subject, "ops"))
	}
	private := w.Bob.Deliver("Private", alice.Addr())
	alice.MustSync()
	alice.OK(alice.Move(ua.Archive, ids[0]))
	alice.OK(alice.Move("ops", private))
	b := serve(alice)
	c := b.logIn()
	c.says("GROUP ums.ops", "211 4 1 4")

	alice.MustAppend("ops", uatest.FromAlice)
	alice.OK(alice.Move(ua.Archive, ids[1]))
	alice.OK(alice.Move("ops", ids[0]))
	alice.OK(alice.Remove(ids[2]))
	gone := c.field("Message-ID", "4")
	w.Bob.Delivered(w.Bob.Retract(w.Bob.Ctx, ids[3]))
	alice.MustSync()
	c.says("STAT 3", "423", "STAT 4", "423", "STAT "+gone, "430", "STAT <1@a.example>", "430", "GROUP ums.ops", "211 2 1 4")

	b.server.Close()
	alice.Reopen()
	w.Bob.Deliver("Later", "ops")
	alice.MustSync()
	c = serve(alice).logIn()
	c.says("GROUP ums.ops", "211 3 1 5", "STAT 2", "223", "NEXT", "223 5", "LAST", "223 2")
	c.lists("HDR Subject 1-", "225", "1 Moved early", "2 Moved", "5 Later")
	c.lists("HDR Newsgroups 1-", "225", "1 ums.ops", "2 ums.ops", "5 ums.ops")

	alice.MustSync()
	fresh := alice.Another()
	fresh.MustSync()
	serve(fresh).logIn().says("GROUP ums.ops", "211 3 10002 10004")
}

func TestNoPostTakesAnothersMessageID(t *testing.T) {
	w := uatest.NewWorld(t)
	w.Bob.Host(target.Group, "ops", ua.TargetOptions{}, w.Alice)
	c := reader(w.Alice)
	c.posts(article("ums.ops", "First", "Message-ID: <one@a.example>"), "240")
	line := w.Bob.Delivered(check.Must(w.Bob.SendTexts(w.Bob.Ctx, []string{"ops"}, "", "a line"))(t)[0], nil)
	text := line.String() + "@ums.invalid"
	for i, claimed := range []string{"one@a.example", text, "no address", strings.Repeat("x", 300) + "@b.example"} {
		id := raw(w.Bob, "ops", fromBob(claimed, "Claim"))
		c.finds("ums.ops", i+3)
		check.Equal(t, "its own", c.field("Subject", "<"+id.String()+"@ums.invalid>"), "Claim")
	}
	check.Equal(t, "the first", c.field("Subject", "<one@a.example>"), "First")
	check.Equal(t, "the line", c.field("Subject", "<"+text+">"), "a line")
}

func TestAnEarlierDateTakesNoMessageID(t *testing.T) {
	w := uatest.NewWorld(t)
	w.Bob.Host(target.Group, "ops", ua.TargetOptions{}, w.Alice)
	w.A.Advance(time.Minute)
	raw(w.Alice, "ops", uatest.FromAlice)
	w.Alice.MustSync()
	raw(w.Bob, "ops", fromBob("1@a.example", "Claim"))
	w.Alice.Has("ops", "Claim", "Plans")
	check.Equal(t, "its holder", serve(w.Alice).logIn().field("Subject", "<1@a.example>"), "Plans")
}

func TestAGroupGoesOnThroughARotation(t *testing.T) {
	w := uatest.NewWorld(t)
	w.Bob.Host(target.Group, "ops", ua.TargetOptions{}, w.Alice)
	c := reader(w.Alice)
	c.posts(article("ums.ops", "Before", "Followup-To: ums.ops"), "240")
	c.finds("ums.ops", 1)
	w.Bob.MustSync()
	check.Must(w.Bob.Rotate(w.Bob.Ctx, "ops"))(t)
	w.Bob.Deliver("After", "ops")
	c.finds("ums.ops", 2)
	c.posts(article("ums.ops", "Answer"), "240")
	check.Equal(t, "the group", c.finds("ums.ops", 3), "211 3 1 3 ums.ops")
	check.Equal(t, "where answers go", c.field("Followup-To", "1"), "ums.ops")
}
