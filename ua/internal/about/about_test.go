package about_test

import (
	"context"
	"strings"
	"sync"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/tism/filter"
	"example.org/ums/ua"
	"example.org/ums/ua/internal/about"
	"example.org/ums/ua/uatest"
)

const (
	question = "When do I split a hive?"
	asked    = "Question: " + question
	answered = "Answer: " + question
)

func TestAQuestionAndItsAnswerOutlastAbsenceAndRestarts(t *testing.T) {
	w := newWorld(t)
	other := w.bob.Another()
	w.restart()
	w.ask(question).stop()
	w.restart()

	w.bob.Has(ua.Inbox, asked)
	other.Has(ua.Inbox, asked)
	m := last(w.bob)
	check.Equal(t, "trust", m.Trust, ua.Unsigned)
	namesNobody(t, w.bob.MustMail(m.ID), "alice", "a.example", "m.example", "bob@")
	w.restart()

	sent := other.Delivered(other.Reply(other.Ctx, m.ID, say("In May.")))
	w.restart()
	w.alice.Has(ua.Inbox, answered)
	answer := last(w.alice)
	check.Equal(t, "text", strings.TrimSpace(answer.Preview), "In May.")
	namesNobody(t, w.alice.MustMail(answer.ID), "bob", "b.example", "m.example", header(other, sent).MessageID)
	w.bob.Has(ua.Sent, "Re: "+asked)

	w.alice.Delivered(w.alice.Reply(w.alice.Ctx, answer.ID, say("Early or late?")))
	w.bob.Has(ua.Inbox, asked, "Re: "+asked)
	check.Equal(t, "parent", header(w.bob, last(w.bob).ID).InReplyTo, header(other, sent).MessageID)
	check.Equal(t, "contacts", len(check.Must(w.bob.Contacts())(t)), 0)
	w.noPlaintext(question, "In May.", "Early or late?")
}

func TestAnAnswerThatARunningAskShowsIsKeptOnceAndCanBeAnswered(t *testing.T) {
	w := newWorld(t)
	w.bob.KeepRunning()
	running := w.ask(question)
	w.bob.AwaitMessages(ua.Inbox, 1)
	id := last(w.bob).ID
	w.restart()
	for _, text := range []string{"In May.", "Or in June.\nIt depends."} {
		w.bob.Delivered(w.bob.Reply(w.bob.Ctx, id, say(text)))
		check.Equal(t, "shown", (<-running.answers).Attrs["text"], filter.String(text))
	}
	running.stop()
	check.Equal(t, "answers shown again", len(running.answers), 0)
	w.bob.Delivered(w.bob.Reply(w.bob.Ctx, id, say("Too late.")))
	w.alice.KeepRunning()
	w.alice.AwaitMessages(ua.Inbox, 3)
	w.alice.Has(ua.Inbox, answered, answered, answered)

	w.alice.Delivered(w.alice.Reply(w.alice.Ctx, w.alice.MustList(ua.Inbox)[0].ID, say("Why?")))
	w.bob.AwaitMessages(ua.Inbox, 2)
}

func TestAQuestionIsTriedForAsLongAsItsAskRuns(t *testing.T) {
	w := newWorld(t)
	tatest.Operate(w.bob.Server, wire.SetQuota, wire.Account{Name: "bob", Quota: 1})
	ctx, stop := context.WithCancel(w.alice.Ctx)
	defer stop()
	var asking sync.WaitGroup
	asking.Go(func() {
		for _, err := range w.alice.Ask(ctx, parse(`topic = "bees"`), ua.AskOptions{Text: question, Ending: ua.AwaitLate, Asked: stop}) {
			check.Is(t, "the end", err, context.Canceled)
		}
	})
	check.Eventually(t, "alice is warned", func() bool { return w.alice.Warned("has not been asked yet") })
	tatest.Operate(w.bob.Server, wire.SetQuota, wire.Account{Name: "bob", Quota: 1 << 20})
	asking.Wait()
	w.bob.Has(ua.Inbox, asked)
}

func TestAQuestionStartsAConversation(t *testing.T) {
	w := newWorld(t)
	w.ask(question).stop()
	w.bob.MustSync()
	with := string(last(w.bob).From)
	check.Must(w.bob.Say(w.bob.Ctx, with, ua.Line{Text: "In May."}))(t)
	var own []bool
	for _, p := range check.Must(w.bob.History(w.bob.Ctx, with, ua.Span{}))(t) {
		own = append(own, p.Own)
	}
	check.Same(t, "which posts are bob's", own, []bool{false, true})
	w.alice.Has(ua.Inbox, answered)
}

func TestDevicesThatRaceMakeOneMessageAndADeletedOneStaysGone(t *testing.T) {
	w := newWorld(t)
	check.Must(w.bob.OfferAbout(w.bob.Ctx, parse(`topic contains "e"`)))(t)
	devices := []*uatest.Device{w.bob, w.bob.Another(), w.bob.Another()}
	w.ask("").stop()
	failures := make(chan error)
	for _, d := range devices {
		go func() { failures <- d.Sync(d.Ctx) }()
	}
	for range devices {
		check.OK(t, <-failures)
	}
	for _, d := range devices {
		d.Has(ua.Inbox, `Question: topic = "bees"`)
	}
	w.bob.MustExpunge(ua.Inbox, w.bob.Numbers(ua.Inbox)...)
	w.bob.Has(ua.Inbox)
	w.bob.Recovered().Has(ua.Inbox)
}

func TestAMailClientsAnswerCrossesAsTextAlone(t *testing.T) {
	w := newWorld(t)
	w.ask(question).stop()
	w.bob.MustSync()
	to := string(last(w.bob).From)
	head := "From: Bob Keeper <bob@b.example>\r\nTo: " + to + "\r\nSubject: Bob's word\r\nMessage-ID: <1@laptop.b.example>\r\n"
	for name, rest := range map[string]string{
		"a file":              "Content-Type: application/pdf\r\n\r\n%PDF",
		"an enclosed message": "Content-Type: message/rfc822\r\nContent-Disposition: inline\r\n\r\nFrom: bob@b.example\r\n\r\nHello.",
		"no text":             "\r\n-- \r\nBob",
	} {
		check.Is(t, name, check.Err(w.bob.SubmitText(head+rest, to)), wire.Invalid)
	}
	check.Is(t, "a long text", check.Err(w.bob.SubmitText(head+"\r\n"+strings.Repeat("bees\r\n", about.MaxText), to)), wire.TooLarge)
	check.Is(t, "another's way back", check.Err(w.alice.Send(w.alice.Ctx, ua.Draft{To: []string{to}, Text: strings.NewReader("?")})), wire.Expired)
	w.bob.Has(ua.Sent)

	w.bob.Delivered(w.bob.SubmitText(head+"\r\nIn May.\r\n\r\n-- \r\nBob Keeper, b.example\r\n", strings.ToUpper(to)))
	w.alice.Has(ua.Inbox, answered)
	namesNobody(t, w.alice.MustMail(last(w.alice).ID), "Bob", "bob", "b.example")
}

func TestAnAnswerWaitsForTheWayOrItsAuthorIsTold(t *testing.T) {
	w := newWorld(t)
	w.ask(question).stop()
	w.bob.MustSync()
	id := last(w.bob).ID
	w.middle.Stop()
	first := check.Must(w.bob.Reply(w.bob.Ctx, id, say("In May.")))(t)
	check.Equal(t, "status", first.Status(), wire.Local)
	namesNobody(t, first.Deliveries[0].Reason.Error(), "example")
	w.bob.Reopen()
	w.middle.Restart()
	w.bob.Delivered(first, nil)
	w.alice.Has(ua.Inbox, answered)

	w.middle.Stop()
	second := check.Must(w.bob.Reply(w.bob.Ctx, id, say("Or June.")))(t)
	w.bob.Server.Advance(6 * 24 * time.Hour)
	w.bob.MustSync()
	w.bob.OutboxShows(second.ID, wire.Failed, wire.Expired)
	check.Equal(t, "with a report", len(w.bob.MustList(ua.Inbox)), 2)

	w.bob.Server.Advance(wire.TrailTerm)
	check.Eventually(t, "the way back is forgotten", func() bool {
		sent, err := w.bob.Reply(w.bob.Ctx, id, say("Or never."))
		return wire.Final(err) && len(sent.Deliveries) == 0
	})
}

func TestOffersAreListedRenewedAndRemoved(t *testing.T) {
	w := newWorld(t)
	topics := func() []ua.Topic { return check.Must(w.bob.Topics(w.bob.Ctx))(t) }
	check.Is(t, "everything", check.Err(w.bob.OfferAbout(w.bob.Ctx, parse("topic any"))), filter.ErrTooWide)
	check.Equal(t, "a repeat", check.Must(w.bob.OfferAbout(w.bob.Ctx, w.topic.Filter))(t).ID, w.topic.ID)
	w.ask(question).stop()
	check.OK(t, w.bob.WithdrawTopic(w.bob.Ctx, w.topic))
	check.Equal(t, "offers", len(topics()), 0)

	w.bob.Has(ua.Inbox, asked)
	w.bob.Delivered(w.bob.Reply(w.bob.Ctx, last(w.bob).ID, say("In May.")))
	w.alice.MustSync()
	check.Is(t, "a follow-up", w.alice.MustAwait(w.alice.Reply(w.alice.Ctx, last(w.alice).ID, say("Why?"))).Err(), wire.NotFound)

	made := check.Must(w.bob.OfferAbout(w.bob.Ctx, w.topic.Filter))(t)
	w.bob.Server.Advance(wire.OfferTerm / 2)
	w.bob.MustSync()
	check.Equal(t, "a sync renews it", topics()[0].Until.Sub(made.Until) >= wire.OfferTerm/2, true)
	w.bob.Server.Advance(wire.OfferTerm)
	check.Eventually(t, "it lapses", func() bool { return len(topics()) == 0 })
}

func TestOffersAndWaitingQuestionsOutlastTheReplacingOfKeys(t *testing.T) {
	w := newWorld(t)
	w.ask("Before?").stop()
	stolen := w.bob.Another()
	w.bob.Close()
	w.bob.Agent = check.Must(ua.RevokeAndRotate(w.bob.Ctx, w.bob.Dir, stolen.DeviceName(), w.bob.Phrase, w.bob.Options()))(t)
	w.bob.Has(ua.Inbox, "Question: Before?")
	w.ask("After?").stop()
	w.bob.Has(ua.Inbox, "Question: Before?", "Question: After?")
}

func TestAQuestionStaysText(t *testing.T) {
	w := newWorld(t)
	w.ask("Hi\rFrom: boss@b.example\x1b[2J\r\nReply-To: alice@a.example\n\n.").stop()
	w.bob.MustSync()
	h := header(w.bob, last(w.bob).ID)
	check.Equal(t, "subject", h.Subject, "Question: Hi From: boss@b.example [2J")
	check.Equal(t, "senders", len(h.From)+len(h.ReplyTo), 1)
	for _, err := range w.alice.Ask(w.alice.Ctx, parse(`topic = "bees"`), ua.AskOptions{Text: strings.Repeat("?", about.MaxText+1)}) {
		check.Is(t, "a long question", err, wire.TooLarge)
	}
}

func parse(text string) filter.Filter { return check.Sure(filter.Parse(text)) }

func say(text string) ua.Draft { return ua.Draft{Text: strings.NewReader(text)} }

func last(d *uatest.Device) ua.Message {
	all := d.MustList(ua.Inbox)
	return all[len(all)-1]
}

func namesNobody(t *testing.T, text string, names ...string) {
	t.Helper()
	for _, name := range names {
		if strings.Contains(text, name) {
			t.Errorf("%q is in %q", name, text)
		}
	}
}
