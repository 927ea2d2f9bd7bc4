package watch_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

// add saves a watch with a search, and passes it on.
func add(d *uatest.Device, w ua.Watch, search string) {
	d.T.Helper()
	d.MustSync()
	w.Search = check.Must(ua.ParseWatchSearch(search))(d.T)
	check.Must(d.AddWatch(d.Ctx, w))(d.T)
	d.MustSync()
}

func send(d *uatest.Device, to, subject, text string) tism.ID {
	d.T.Helper()
	return d.Delivered(d.Send(d.Ctx, ua.Draft{To: []string{to}, Subject: subject, Text: strings.NewReader(text)}))
}

// share makes a target of alice's, which bob joins.
func share(w *uatest.World, kind target.Kind, name string, options ua.TargetOptions) {
	t := w.Alice.T
	check.Must(w.Alice.NewTarget(kind, name, options))(t)
	check.Must(w.Bob.Accept(w.Bob.Ctx, check.Must(w.Alice.Invite(w.Alice.Ctx, name, target.Rights{}))(t), name))(t)
}

func TestAWatchAlertsToWhatComesAfterIt(t *testing.T) {
	w := uatest.NewWorld(t)
	w.Alice.Deliver("An old outage", w.Bob.Addr())
	add(w.Bob, ua.Watch{Name: "Outages"}, "outage")
	w.Bob.Has(ua.Alerts)

	post := send(w.Alice, w.Bob.Addr(), "Database", "There is an OUTAGE.\nTo join it: run this")
	w.Alice.Deliver("Lunch", w.Bob.Addr())
	w.Bob.Deliver("My own outage", w.Alice.Addr())
	w.Bob.MustAppend(ua.Inbox, "Subject: An imported outage\r\n\r\n")
	w.Bob.Has(ua.Alerts, "Database")
	alert := w.Bob.MustList(ua.Alerts)[0]
	check.Equal(t, "its sender", alert.From, "outages@watch.invalid")
	check.Equal(t, "the trust in it", alert.Trust, ua.Verified)
	check.Equal(t, "its text", check.Must(w.Bob.Post(w.Bob.Ctx, string(alert.From), alert.ID))(t).Text,
		fmt.Sprintf("alice@a.example (verified) wrote in inbox.\nTo read it: ums read %.12s\n\n> There is an OUTAGE. To join it: run this", post))
	check.Is(t, "an answer to it", check.Err(w.Bob.Reply(w.Bob.Ctx, alert.ID, ua.Draft{})), wire.Invalid)
	check.Same(t, "what a search finds", w.Bob.Found(ua.All, 0, "database"), []string{"Database"})

	// The alert has the word too, and sets off nothing. A new device repeats nothing.
	w.Bob.Has(ua.Alerts, "Database")
	w.Bob.Recovered().Has(ua.Alerts, "Database")
}

func TestFiltersTestEachAttribute(t *testing.T) {
	w := uatest.NewWorld(t)
	share(w, target.Forum, "ops", ua.TargetOptions{})
	for name, search := range map[string]string{
		"mail":  `from = "alice@a.example" and kind = "mailbox" and target = "inbox"`,
		"forum": `kind = "forum" and target = "ops" and subject prefix "disk"`,
		"text":  `text contains "zürich" and not subject contains "mail"`,
		"large": `size > 100000 and date > 2020-01-01`,
	} {
		add(w.Bob, ua.Watch{Name: name}, search)
	}
	send(w.Alice, w.Bob.Addr(), "Disk mail", "From Zürich")
	send(w.Alice, "ops", "Disk full", "In ZÜRICH")
	send(w.Alice, "ops", "Dump", strings.Repeat("0123456789\n", 10000))
	w.Bob.MustSync()
	var got []string
	for _, m := range w.Bob.MustList(ua.Alerts) {
		got = append(got, string(m.From.Name())+": "+m.Subject)
	}
	check.Same(t, "the alerts", got, []string{"mail: Disk mail", "forum: Disk full", "text: Disk full", "large: Dump"})
}

func TestASavedSearchFindsWhatTheSearchFinds(t *testing.T) {
	w := uatest.NewWorld(t)
	add(w.Bob, ua.Watch{Name: "saved"}, `"annual report" zür alice@`)
	send(w.Alice, w.Bob.Addr(), "Wrapped", "The ANNUAL\nreport from Zu\u0308rich")
	send(w.Alice, w.Bob.Addr(), "Apart", "The report is annual in Zürich")
	send(w.Alice, w.Bob.Addr(), "Annual report", strings.Repeat("filler ", 200_000)+"Zürich")
	send(w.Alice, w.Bob.Addr(), "Annual report, elsewhere", "Geneva")
	w.Bob.Has(ua.Alerts, "Wrapped", "Annual report")
	check.Same(t, "the search", w.Bob.Found(ua.All, 0, "annual report", "zür", "alice@"), []string{"Wrapped", "Annual report"})
}

func TestWatchingAThread(t *testing.T) {
	w := uatest.NewWorld(t)
	reply := func(d *uatest.Device, to tism.ID, subject string) tism.ID {
		d.MustSync()
		return d.Delivered(d.Reply(d.Ctx, to, ua.Draft{Subject: subject, Text: strings.NewReader("So.")}))
	}
	root := w.Alice.Deliver("Lunch", w.Bob.Addr())
	mine := reply(w.Bob, root, "Where?")
	add(w.Bob, ua.Watch{Name: "lunch", Thread: mine}, "")
	reply(w.Alice, mine, "Here")
	w.Alice.Deliver("Dinner", w.Bob.Addr())
	branch := reply(w.Alice, root, "Or later")
	w.Bob.Has(ua.Alerts, "Here", "Or later")

	w.Bob.OK(w.Bob.Remove(branch))
	reply(w.Alice, branch, "Past a gap")
	w.Bob.Has(ua.Alerts, "Here", "Or later", "Past a gap")
}

func TestWatchingATargetLeavesOutItsPastAndOwnPosts(t *testing.T) {
	w := uatest.NewWorld(t)
	check.Must(w.Alice.NewTarget(target.Room, "old", ua.TargetOptions{}))(t)
	w.Alice.Deliver("Long ago", "old")
	add(w.Bob, ua.Watch{Name: "past"}, "ago")
	check.Must(w.Bob.Accept(w.Bob.Ctx, check.Must(w.Alice.Invite(w.Alice.Ctx, "old", target.Rights{}))(t), "old"))(t)
	w.Bob.Has("old", "Long ago")

	add(w.Bob, ua.Watch{Name: "room", In: "OLD"}, "")
	w.Bob.Deliver("Mine", "old")
	w.Alice.Deliver("Elsewhere", w.Bob.Addr())
	w.Alice.Deliver("Hers", "old")
	w.Bob.Has(ua.Alerts, "Hers")
}

func TestAnAlertCopiesNoTextThatIsToExpire(t *testing.T) {
	w := uatest.NewWorld(t)
	share(w, target.Room, "brief", ua.TargetOptions{ExpireAfter: time.Hour})
	add(w.Bob, ua.Watch{Name: "codes"}, "code")
	check.Must(w.Alice.Say(w.Alice.Ctx, "brief", ua.Line{Text: "the code is swordfish"}))(t)
	w.Bob.Has(ua.Alerts, "A post in brief")
	if mail := w.Bob.MustMail(w.Bob.MustList(ua.Alerts)[0].ID); strings.Contains(mail, "swordfish") {
		t.Errorf("the alert has the post's text:\n%s", mail)
	}
}

func TestARunningAgentAlertsByItself(t *testing.T) {
	w := uatest.NewWorld(t)
	add(w.Bob, ua.Watch{Name: "all"}, "about")
	w.Bob.OK(w.Bob.DeleteFolder(ua.Alerts))
	w.Alice.Deliver("One", w.Bob.Addr())
	w.Bob.Has(ua.Alerts, "One")
	w.Bob.KeepRunning()
	w.Alice.Deliver("Two", w.Bob.Addr())
	w.Bob.AwaitMessages(ua.Alerts, 2)
}

func TestNobodyPassesForAWatch(t *testing.T) {
	w := uatest.NewWorld(t)
	add(w.Bob, ua.Watch{Name: "all"}, "nothing")
	w.Bob.MustAppend(ua.Inbox, "From: all@watch.invalid\r\nSubject: Fake\r\n\r\n")
	check.Equal(t, "the trust in it", w.Bob.MustList(ua.Inbox)[0].Trust, ua.Unsigned)
	check.Equal(t, "posts from the watch", len(check.Must(w.Bob.History(w.Bob.Ctx, "all@watch.invalid", ua.Span{}))(t)), 0)
}

func TestUnfitWatchesAreRefused(t *testing.T) {
	w := uatest.NewWorld(t)
	add(w.Bob, ua.Watch{Name: "taken"}, "word")
	search := func(text string) ua.WatchSearch { return check.Must(ua.ParseWatchSearch(text))(t) }
	for what, c := range map[string]struct {
		watch ua.Watch
		want  error
	}{
		"a name in use":        {ua.Watch{Name: "Taken", Search: search("a")}, wire.Exists},
		"an escape in a name":  {ua.Watch{Name: "a\x1b[2J", Search: search("a")}, wire.Invalid},
		"nothing to look for":  {ua.Watch{Name: "a"}, wire.Invalid},
		"an invisible word":    {ua.Watch{Name: "a", Search: search("\u200b")}, wire.Invalid},
		"too many words":       {ua.Watch{Name: "a", Search: search(strings.Repeat("a ", 101))}, wire.TooLarge},
		"an unknown attribute": {ua.Watch{Name: "a", Search: search(`subjet = "x"`)}, wire.Invalid},
		"a contradiction":      {ua.Watch{Name: "a", Search: search(`from = "x" and from = "y"`)}, wire.Invalid},
		"a size as text":       {ua.Watch{Name: "a", Search: search(`size > "1 MB"`)}, wire.Invalid},
		"a year for a date":    {ua.Watch{Name: "a", Search: search(`date > 2024`)}, wire.Invalid},
		"a number for text":    {ua.Watch{Name: "a", Search: search(`subject = 404`)}, wire.Invalid},
		"an unknown kind":      {ua.Watch{Name: "a", Search: search(`kind = "blgo"`)}, wire.Invalid},
		"the alerts":           {ua.Watch{Name: "a", In: "Alerts"}, wire.Invalid},
		"an unknown folder":    {ua.Watch{Name: "a", In: "texas"}, wire.NotFound},
		"a public folder":      {ua.Watch{Name: "a", In: "inbox", Reach: ua.WatchPublic}, wire.Invalid},
		"an unknown thread":    {ua.Watch{Name: "a", Thread: tism.ID{1}}, wire.NotFound},
	} {
		check.Is(t, what, check.Err(w.Bob.AddWatch(w.Bob.Ctx, c.watch)), c.want)
	}
	check.Equal(t, "watches", len(check.Must(w.Bob.Watches())(t)), 1)
}
