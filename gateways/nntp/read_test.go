package nntp_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

func fromBob(id, subject string) string {
	return "From: Bob <bob@b.example>\r\nMessage-ID: <" + id + ">\r\nSubject: " + subject + "\r\n\r\n" + subject + "\r\n"
}

func TestReadingAGroup(t *testing.T) {
	w := uatest.NewWorld(t)
	w.Bob.Host(target.Group, "ops", ua.TargetOptions{}, w.Alice)
	w.Bob.Host(target.Group, "empty", ua.TargetOptions{}, w.Alice)
	for i := range 3 {
		raw(w.Bob, "ops", fromBob(fmt.Sprint(i+1, "@b.example"), fmt.Sprint("Part ", i+1)))
	}
	w.Alice.MustSync()
	c := reader(w.Alice)
	c.says(
		"ARTICLE", "412", "STAT 1", "412", "NEXT", "412", "OVER 1-", "412", "LISTGROUP", "412", "GROUP ums.none", "411", "GROUP ops", "411",
		"STAT <2@b.example>", "223 0 <2@b.example>", "STAT <none@b.example>", "430", "OVER <none@b.example>", "430",
		"GROUP ums.empty", "211 0 1 0 ums.empty", "ARTICLE", "420", "NEXT", "420", "LAST", "420", "OVER", "420", "OVER 1-", "423",
		"group UMS.OPS", "211 3 1 3 ums.ops", "LAST", "422", "NEXT", "223 2 <2@b.example>", "NEXT", "223 3", "NEXT", "421", "LAST", "223 2",
		"STAT 4", "423", "STAT 0", "423", "STAT 9999999999999999", "423", "STAT 1-2", "501", "STAT x", "501", "STAT -1", "501", "OVER 3-2", "423",
		"STAT <1@b.example>", "223 0", "GROUP ums.none", "411", "STAT", "223 2", "HDR :odd 1", "503",
	)
	c.lists("BODY", "222 2 <2@b.example>", "Part 2")
	c.lists("LISTGROUP ums.ops 2-", "211 3 1 3 ums.ops", "2", "3")
	c.lists("LISTGROUP", "211", "1", "2", "3")
	c.lists("HDR subject 2-", "225", "2 Part 2", "3 Part 3")
	c.lists("HDR Subject <1@b.example>", "225", "0 Part 1")
	c.lists("HDR Absent", "225", "1 ")
	c.lists("XHDR Subject <1@b.example>", "221", "<1@b.example> Part 1")
	c.lists("XOVER 7-9", "224")

	header, whole := c.block("HEAD 3", "221 3"), c.block("ARTICLE <3@b.example>", "220 0")
	check.Equal(t, "the article", strings.Join(whole, "\n"), strings.Join(header, "\n")+"\n\nPart 3")
	for _, want := range []string{"Newsgroups: ums.ops", "Xref: a.example ums.ops:3", "Path: a.example!not-for-mail"} {
		check.Equal(t, want, slices.Contains(header, want), true)
	}
	c.lists("OVER", "224", strings.Join([]string{
		"3", "Part 3", "bob@b.example", c.field("Date", "3"), "<3@b.example>", "", c.field(":bytes", "3"), c.field(":lines", "3"), "Xref: a.example ums.ops:3",
	}, "\t"))
}

func TestListingGroups(t *testing.T) {
	w := uatest.NewWorld(t)
	for name, kind := range map[string]target.Kind{
		"ops": target.Room, "Café.talk": target.Forum, "a b,c*%/.": target.Group, "notes": target.Blog, "best": target.Digest,
		"orders": target.Mailbox, "call": target.Live,
	} {
		w.Bob.Host(kind, name, ua.TargetOptions{}, w.Alice)
	}
	w.Bob.Deliver("Up", "ops")
	w.Alice.MustSync()
	c := reader(w.Alice)
	const odd = "ums.a%20b%2cc%2a%25%2f%2e"
	c.lists("LIST", "215", odd+" 0 1 y", "ums.best 0 1 m", "ums.Café.talk 0 1 y", "ums.notes 0 1 n", "ums.ops 1 1 y")
	c.lists("LIST ACTIVE *s,!*e*,ums.caf?.*", "215", "ums.Café.talk 0 1 y", "ums.ops 1 1 y")
	c.lists("LIST COUNTS ums.ops", "215", "ums.ops 1 1 1 y")
	c.lists("LIST NEWSGROUPS ums.b*", "215", "ums.best\tdigest at b.example (Moderated)")
	c.lists("LIST HEADERS", "215", ":", ":bytes", ":lines")
	check.Equal(t, "overview fields", len(c.block("LIST OVERVIEW.FMT", "215")), 8)
	c.says("LIST ACTIVE [a]", "501", "LIST ACTIVE a,,b", "501", "LIST ODD", "501", "LIST MOTD", "503", "GROUP "+odd, "211 0")
	c.posts(article(odd, "Odd"), "240")
	w.Bob.Has("a b,c*%/.", "Odd")

	at := func(hence time.Duration) string { return time.Now().Add(hence).UTC().Format("20060102 150405 GMT") }
	check.Equal(t, "new groups", len(c.block("NEWGROUPS "+at(-time.Hour), "231")), 5)
	c.lists("NEWGROUPS "+at(time.Hour), "231")
	c.posts(article("ums.ops,ums.café.talk", "Both", "Message-ID: <both@a.example>"), "240")
	c.finds("ums.ops", 2)
	c.lists("NEWNEWS *,!ums.a* "+at(-time.Hour)[2:], "230", "<both@a.example>", c.field("Message-ID", "1"))
	c.lists("NEWNEWS * "+at(time.Hour), "230")
	c.says("NEWNEWS * 20271301 000000", "501", "NEWGROUPS 270101 000000 CET", "501")
}

func TestAnyBytesStayOneArticle(t *testing.T) {
	w := uatest.NewWorld(t)
	w.Bob.Host(target.Group, "ops", ua.TargetOptions{}, w.Alice)
	c := reader(w.Alice)
	cases := []struct{ mail, body string }{
		{"Subject: Dots\n\n.\n..\r\n.\r205 bye\x00", ".|..|.|205 bye "},
		{"Subject: No body\r\n", ""},
		{"no header at all", ""},
		{"Subject: a\tb\x1b[2J\r\n .\r\nFrom: alice@a.example\r\nXref: x ums.ops:1\r\nControl: cancel <a@b>\r\nNewsgroups: ums.x\r\n\r\nText", "Text"},
		{"From: bob@b.example\r\nSubject: x\rFrom: alice@a.example\r\n\r\nText", "Text"},
		{"Subject: " + strings.Repeat("long ", 300_000) + "\r\n\r\nText", "Text"},
	}
	for i, each := range cases {
		raw(w.Bob, "ops", each.mail)
		c.finds("ums.ops", i+1)
		n := fmt.Sprint(i + 1)
		if body := strings.Join(c.block("BODY "+n, "222"), "|"); body != each.body && i < len(cases)-1 || !strings.HasSuffix(body, each.body) {
			t.Errorf("body %s is %.80q", n, body)
		}
		over := c.block("OVER "+n, "224")
		fields := strings.Split(over[0], "\t")
		if len(over) != 1 || len(fields) != 9 || slices.Contains(fields[:5], "") || fields[2] != "bob@b.example" || strings.Contains(over[0], "\x1b") {
			t.Errorf("overview %s is %q", n, over)
		}
		if len(each.mail) <= tism.MaxSmall {
			c.measures(n)
		}
		header := "\n" + strings.Join(c.block("HEAD "+n, "221"), "\n")
		for name, want := range map[string]int{"From": 1, "Date": 1, "Subject": 1, "Xref": 1, "Newsgroups": 1, "Message-ID": 1, "Control": 0} {
			check.Equal(t, name+" in "+n, strings.Count(header, "\n"+name+":"), want)
		}
	}
}

func TestAColleaguesOpenGroupIsListedAndJoinedByUse(t *testing.T) {
	w := uatest.NewWorld(t)
	carol := uatest.Join(t, w.A, w.A.AddUser("carol"))
	for name, kind := range map[string]target.Kind{
		"Town hall": target.Group, "ops": target.Room, "notes": target.Blog, "orders": target.Mailbox, "call": target.Live,
	} {
		check.Must(carol.NewTarget(kind, name, ua.TargetOptions{Audience: target.Colleagues}))(t)
	}
	carol.Host(target.Group, "private", ua.TargetOptions{})
	carol.Deliver("Welcome", "town hall")
	carol.Deliver("Agenda", "town hall")
	carol.MustSync()
	c := reader(w.Alice)
	c.lists("LIST", "215", "ums.notes 1 1 n", "ums.ops 1 1 y", "ums.Town%20hall 1 1 y")
	c.lists("LIST NEWSGROUPS *.n*", "215", "ums.notes\tblog at a.example")
	c.says("GROUP ums.private", "411", "GROUP ums.orders", "411", "GROUP ums.call", "411")
	check.Equal(t, "her targets", len(check.Must(w.Alice.Targets())(t)), 0)

	c.says("GROUP UMS.TOWN%20HALL", "211")
	c.finds("ums.town%20hall", 2)
	c.posts(article("ums.ops", "Joining"), "240")
	c.finds("ums.ops", 1)
	c.lists("LIST", "215", "ums.ops 1 1 y", "ums.Town%20hall 2 1 y", "ums.notes 1 1 n")

	check.Must(w.Alice.Leave(w.Alice.Ctx, "ops"))(t)
	c.says("ARTICLE 1", "423", "GROUP ums.ops", "411")
	c.posts(article("ums.ops", "Back"), "441")
	c.lists("LIST", "215", "ums.Town%20hall 2 1 y", "ums.notes 1 1 n")
	w.A.Stop()
	c.lists("LIST", "215", "ums.Town%20hall 2 1 y")
}

func TestWhatIsNewGoesByTheClockOfDate(t *testing.T) {
	alice := alone(t)
	alice.Server.Advance(2 * time.Hour)
	alice.Host(target.Group, "ops", ua.TargetOptions{})
	c := reader(alice)
	c.posts(article("ums.ops", "New", "Message-ID: <new@a.example>"), "240")
	c.finds("ums.ops", 1)
	now := check.Must(time.Parse("20060102150405", strings.TrimPrefix(c.says("DATE", "111"), "111 ")))(t)
	before, after := now.Add(-time.Hour).Format("20060102 150405 GMT"), now.Add(time.Hour).Format("20060102 150405 GMT")
	c.lists("NEWNEWS * "+before, "230", "<new@a.example>")
	c.lists("NEWNEWS * "+after, "230")
	c.lists("NEWGROUPS "+before, "231", "ums.ops 1 1 y")
	c.lists("NEWGROUPS "+after, "231")
}
