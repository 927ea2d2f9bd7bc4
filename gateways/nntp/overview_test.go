package nntp_test

import (
	"fmt"
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

func TestAnOverviewFetchesNoBody(t *testing.T) {
	w := uatest.NewWorld(t)
	w.Alice.Host(target.Forum, "talk", ua.TargetOptions{}, w.Bob)
	text := strings.Repeat(".a line of a long article\r\n", 30_000)
	for _, id := range []string{"read", "left"} {
		raw(w.Bob, "talk", "In-Reply-To: <0@b.example>\r\nDate: 1 Jan 2020 10:00 +0000\r\nKeywords: big\r\n"+fromBob(id+"@b.example", "Large")+text)
	}
	w.Alice.MustSync()
	c := serve(w.Alice).logIn()
	c.says("GROUP ums.talk", "211 2")
	check.Equal(t, "a field beyond the overview", c.field("Keywords", "1"), "big")
	check.Equal(t, "the body", strings.Join(c.block("BODY 1", "222"), "\r\n")+"\r\n" == "Large\r\n"+text, true)
	c.measures("1")
	w.B.Stop()
	over := c.block("OVER 1-", "224")
	check.Equal(t, "overview", strings.Join(strings.Split(over[1], "\t")[:6], "|"), "2|Large|bob@b.example|Wed, 01 Jan 2020 10:00:00 +0000|<left@b.example>|<0@b.example>")
	check.Equal(t, "its lines", strings.Split(over[1], "\t")[7], "30001")
	c.says("ARTICLE 2", "403", "STAT", "223 1")
}

func TestARangeCrossesPages(t *testing.T) {
	w := uatest.NewWorld(t)
	w.Alice.Host(target.Room, "ops", ua.TargetOptions{})
	var texts, want []string
	for i := range 300 {
		texts, want = append(texts, fmt.Sprint("line ", i+1)), append(want, fmt.Sprint(i+1, " line ", i+1))
	}
	check.Must(w.Alice.SendTexts(w.Alice.Ctx, []string{"ops"}, "", texts...))(t)
	w.Alice.KeepRunning()
	w.Alice.AwaitMessages("ops", len(texts))
	c := serve(w.Alice).logIn()
	c.says("GROUP ums.ops", "211 300 1 300")
	c.lists("HDR Subject 2-299", "225", want[1:299]...)
}

func TestSearchingByAField(t *testing.T) {
	alice := alone(t)
	alice.Host(target.Room, "ops", ua.TargetOptions{})
	check.Must(alice.SendTexts(alice.Ctx, []string{"ops"}, "", "/var is full", "Disk two", "un café"))(t)
	c := reader(alice)
	c.finds("ums.ops", 3)
	c.lists("XPAT Subject 1- *is full", "221", "1 /var is full")
	c.lists("XPAT SUBJECT 1- *[Dd][Ii]*", "221", "2 Disk two")
	c.lists("XPAT Subject 2- /*", "221")
	c.lists("XPAT Subject 1- *café", "221", "3 "+c.field("Subject", "3"))
	id := c.field("Message-ID", "2")
	c.lists("XPAT From "+id+" alice@*", "221", id+" alice@a.example")
	c.lists("XPAT From "+id+" bob@*", "221")
	c.says("XPAT From <none@a.example> *", "430", "XPAT Subject 1- [a", "501", "XPAT Subject 1-", "501")
}

func TestAnOverviewMeasuresText(t *testing.T) {
	alice := alone(t)
	alice.Host(target.Room, "ops", ua.TargetOptions{})
	texts := []string{"one", strings.Repeat("é\n", 300), strings.Repeat("large\n", tism.MaxSmall)}
	check.Must(alice.SendTexts(alice.Ctx, []string{"ops"}, "", texts...))(t)
	c := reader(alice)
	c.finds("ums.ops", len(texts))
	for i := range texts {
		c.measures(fmt.Sprint(i + 1))
	}
}
