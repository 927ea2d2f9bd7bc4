package everywhere

import (
	"testing"

	"example.org/ums/internal/check"
)

func TestOneConversationInEveryClient(t *testing.T) {
	w := newWorld(t)
	w.carol.Ums("new", "room", "ops")
	invite := w.carol.Ums("invite", "ops")
	chats := []*chat{w.alice.chat().join(invite), w.bob.chat().join(invite), w.dave.chat().join(invite), w.carol.chat()}
	want := []post{
		{w.alice.address, "The disk is full", ""},
		{w.carol.address, "Which one?", "The disk is full"},
		{w.bob.address, "The one in Zürich.", "Which one?"},
		{w.dave.address, "I have emptied it.", "The one in Zürich."},
		{w.alice.address, "Thanks", "I have emptied it."},
		{w.bob.address, "Again?", "The disk is full"},
	}

	chats[0].say("PRIVMSG #ops :%s", want[0].text)
	w.carol.answer(w.carol.awaitFolder("ops", 1)[0], want[1].text)
	news := w.bob.newsreader()
	news.followUp(news.articles(2)[1], want[2].text)
	w.dave.Ums("reply", w.dave.read("ops", 3)[2].id, "-m", want[3].text, "--wait")
	chats[0].say("@+reply=%s PRIVMSG #ops :%s", await(t, "alice hears the answers", 4, chats[0].posts)[3].id, want[4].text)
	w.bob.answer(w.bob.awaitFolder("ops", 5)[0], want[5].text)

	for _, c := range chats {
		check.Same(t, c.address+" in IRC", resolve(await(t, c.address+" hears all", len(want), c.posts)), want)
		mail, articles := c.threads(c.awaitFolder("ops", len(want))), c.threads(c.newsreader().articles(len(want)))
		check.Same(t, c.address+" in IMAP", resolve(mail), want)
		check.Same(t, c.address+" in NNTP", resolve(articles), want)
		for i := range min(len(mail), len(articles)) {
			check.Equal(t, "a post's identifier in NNTP", articles[i].id, mail[i].id)
		}
		if c.Device != nil {
			check.Same(t, c.address+" on the command line", resolve(c.read("ops", len(want))), want)
		}
		for _, elsewhere := range []string{"INBOX", "Sent"} {
			stray, _ := c.folder(elsewhere)
			for _, l := range stray {
				t.Errorf("%s has %q in %s", c.address, l.Get("Subject"), elsewhere)
			}
		}
	}
}
