package everywhere

import (
	"slices"
	"strings"
	"testing"

	"example.org/ums/internal/check"
)

func TestAlertsShowInEveryClient(t *testing.T) {
	w := newWorld(t)
	w.carol.Ums("new", "room", "ops")
	chats := []*chat{w.alice.chat().join(w.carol.Ums("invite", "ops")), w.dave.chat().join(w.carol.Ums("invite", "ops"))}
	for _, c := range chats {
		c.say("ALERT ADD disks #ops disk")
		c.posts()
	}
	for i, subject := range []string{"Disk one", "Disk two"} {
		w.carol.Ums("send", "ops", "-s", "Lunch", "-m", "Noon?", "--wait")
		w.carol.Ums("send", "ops", "-s", subject, "-m", "It is full.", "--wait")
		for _, c := range chats {
			// A hosted account that only chats has to alert as well, so IRC is asked first.
			heard := await(t, c.address+" hears the alert", i+1, func() []threaded {
				return slices.DeleteFunc(c.posts(), func(p threaded) bool { return p.from != "disks@watch.invalid" || p.id == "" })
			})
			check.Equal(t, "alerts in IRC", len(heard), i+1)
			check.Equal(t, "the alert in IRC", heard[i].text, "carol@a.example (verified) wrote in ops.")
			check.Equal(t, "the alert in IMAP", c.awaitFolder("alerts", i+1)[i].Get("Subject"), subject)

			news := c.newsreader()
			check.Equal(t, "alerts in NNTP", len(news.block(211, "LISTGROUP ums.alerts")), i+1)
			article := c.parse(strings.Join(news.block(220, "ARTICLE %d", i+1), "\r\n") + "\r\n")
			check.Equal(t, "the alert in NNTP", article.Get("Newsgroups")+": "+article.Get("Subject"), "ums.alerts: "+subject)
		}
	}
}
